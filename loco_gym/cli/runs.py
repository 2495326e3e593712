"""A run of `loco-gym train`, and how it is saved and resumed."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, current_thread, main_thread
from typing import Any, Self

import loco_gym as lg
from loco_gym.checkpoints import archive
from loco_gym.cli.settings import Settings
from loco_gym.options import parse

_CHECKPOINT = "checkpoint.npz"
_SECONDS_BETWEEN_SAVES = 60


class Run:
    """An environment, an agent and their results so far."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        world, self._path = settings.make_env(), folder / _CHECKPOINT
        self.settings = settings = settings.for_env(world)
        self.env = lg.Explore(world, settings.make("explorer", world))
        self.agent = settings.make("agent", self.env)
        self.limits: dict[str, int] = {}
        self._result: lg.Result | None = None

    @classmethod
    def resume(cls, folder: Path, given: dict[str, Any]) -> Self:
        """Load the run in `folder`. Options that were `given` again must be as they were."""
        path = folder / _CHECKPOINT
        if not path.is_file():
            raise ValueError(f"there is no {path} to resume: pass the run's folder as --out")
        try:
            extra = archive.read(path)["extra"]
            saved, limits, result = extra["settings"], extra["limits"], lg.Result(**extra["result"])
            named = _file_and_options(saved["env"])
            # The file never says what to import or open: the command line names the environment.
            settings = Settings.of({**saved, "env": given["env"]})
        except (LookupError, TypeError) as error:
            raise ValueError(f"{path} is not from loco-gym train: read it with lg.load") from error
        if named != _file_and_options(given["env"]):
            raise ValueError(f"{path} is a run on {saved['env']}: name that again")
        settings.check_same(given, path)
        run = cls(folder, settings)
        run.agent = lg.load(path, run.env).agent or run.agent
        run.limits, run._result = limits, result
        return run

    def train(self, update: Callable[[int, int], None]) -> tuple[lg.Result, bool]:
        """Train up to the limits, or until Ctrl-C. Also say whether a limit was reached."""
        with _interruptions() as interrupted:
            while True:
                done = self._done()
                left = {name: limit - done[name] for name, limit in self.limits.items()}
                if self._result is not None and (min(left.values()) <= 0 or interrupted.is_set()):
                    return self._result, min(left.values()) <= 0
                self._train_piece(left, update, interrupted)

    def _train_piece(
        self, left: dict[str, Any], update: Callable[[int, int], None], interrupted: Event
    ) -> None:
        done, deadline = self._done(), time.monotonic() + _SECONDS_BETWEEN_SAVES
        shown = "episodes" if "episodes" in left else "steps"

        def report(steps: int, episodes: int) -> None:
            update(done[shown] + (steps if shown == "steps" else episodes), self.limits[shown])
            if interrupted.is_set() or time.monotonic() > deadline:
                raise StopIteration

        seed = self.settings.options["seed"] if self._result is None else None
        try:
            piece = lg.train(self.env, self.agent, seed=seed, progress=report, **left)
        except ValueError as error:
            if "ReseedWrapper" not in str(error):  # the oracle's remedy is for Python callers
                raise
            raise ValueError(
                "this task draws a new layout at each reset, and epsilon-loco's oracle is for one: "
                "add --layout-seed 0, or use --explorer memory-loco"
            ) from error
        if self._result is None and self._path.is_file():  # in case --resume was forgotten
            self._path.replace(self._path.with_suffix(".previous.npz"))
        self._result = piece if self._result is None else self._result.then(piece)
        extra = {
            "settings": self.settings.options,
            "limits": self.limits,
            "result": vars(self._result),
        }
        lg.save(self._path, self.env, self.agent, extra=extra)

    def _done(self) -> dict[str, int]:
        if (result := self._result) is None:
            return {"steps": 0, "episodes": 0}
        return {"steps": result.steps, "episodes": len(result.returns) - result.unfinished}


@contextmanager
def _interruptions() -> Iterator[Event]:
    """Put off a first Ctrl-C or SIGTERM, so that the run can stop between two steps."""
    interrupted = Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    numbers = [signal.SIGINT, signal.SIGTERM] if current_thread() is main_thread() else []
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _file_and_options(text: str) -> tuple[str, dict[str, Any]]:
    name, options = parse(text)
    return Path(name).name, options
