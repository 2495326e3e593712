"""Progress bars and plain output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


def console() -> Console:
    """Return a console that prints users' text as it is."""
    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on standard error, if that is a terminal, and yield `update(done, total)`."""
    errors = Console(stderr=True)
    errors.quiet = not errors.is_terminal
    with Progress(console=errors, transient=True, disable=errors.quiet) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def short_name(id_or_map: str) -> str:
    """Return an argument that names a world, on one short line."""
    return " ".join((id_or_map if len(id_or_map) <= 40 else f"…{id_or_map[-39:]}").split())
