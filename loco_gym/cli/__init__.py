"""The `loco-gym` command: argument parsing and terminal output only."""

from loco_gym.cli.app import main

__all__ = ["main"]
