"""Lets `python -m loco_gym` stand for `loco-gym`."""

from loco_gym.cli import main

main()
