"""Assemble the commands, and turn errors into messages."""

import sys
from io import TextIOWrapper
from typing import Annotated

import gymnasium as gym
import typer

import loco_gym
from loco_gym.cli.analyze import analyze
from loco_gym.cli.compare import compare
from loco_gym.cli.reproduce import reproduce
from loco_gym.cli.train import train

_REFUSALS = (
    ValueError,
    TypeError,
    ArithmeticError,
    MemoryError,
    OSError,
    ImportError,
    gym.error.Error,
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(analyze)
app.command()(compare)
app.command()(reproduce)
app.command()(train)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"loco-gym {loco_gym.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Measure where an environment is hard to explore, and explore it well."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit."""
    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows cannot take Greek letters
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="loco-gym")
    except _REFUSALS as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
