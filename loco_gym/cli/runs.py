"""A run of `loco-gym train`: what its options build, and how it is saved and resumed."""

import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum
from inspect import Parameter, signature
from pathlib import Path
from threading import Event, current_thread, main_thread
from typing import Any, Self, cast

import loco_gym as lg
from loco_gym import checks
from loco_gym.agents import AGENTS
from loco_gym.checkpoints import archive
from loco_gym.options import unknown
from loco_gym.recipes.worlds import make_env
from loco_gym.stack import Env

_CHECKPOINT = "checkpoint.npz"
_SECONDS_BETWEEN_SAVES = 60


class ExplorerName(StrEnum):
    """The choices of `--explorer`."""

    NONE = "none"
    CONSTANT = "constant"
    DECAY = "decay"
    EPSILON_LOCO = "epsilon-loco"
    MEMORY_LOCO = "memory-loco"


_DEFAULTS: dict[str, Any] = {
    "epsilon": lg.rates.DEFAULT_EPSILON,
    "eta": lg.rates.DEFAULT_ETA,
    "tau": lg.rates.DEFAULT_TAU,
    "cover": "static",
    "model_steps": None,
    "decay_steps": lg.rates.DEFAULT_DECAY_STEPS,
}
_TAKES: dict[str, set[str]] = {
    ExplorerName.NONE: set(),
    ExplorerName.CONSTANT: {"epsilon"},
    ExplorerName.DECAY: {"epsilon", "decay_steps"},
    ExplorerName.EPSILON_LOCO: {"epsilon", "eta", "tau", "cover", "model_steps"},
    ExplorerName.MEMORY_LOCO: {"epsilon", "eta", "tau"},
}
_AGENT_OPTIONS = "alpha", "gamma", "replay", "p0", "delta", "known", "reward_range"


@dataclass
class Settings:
    """The options that stay the same throughout a run. Those that apply get their defaults."""

    env_id_or_map: str
    seed: int = 0
    agent: str = "q-learning"
    explorer: ExplorerName | None = None
    epsilon: float | None = None
    eta: float | None = None
    tau: int | None = None
    cover: str | None = None
    model_steps: int | None = None
    decay_steps: int | None = None
    alpha: float | None = None
    gamma: float | None = None
    replay: int | None = None
    p0: float | None = None
    delta: float | None = None
    known: int | None = None
    reward_range: tuple[float, float] | None = None
    slip: float | None = None
    layout_seed: int | None = None
    max_episode_steps: int | None = None

    def __post_init__(self) -> None:
        if self.agent not in AGENTS:
            raise unknown("agent", self.agent, AGENTS)
        usual = ExplorerName.CONSTANT if self.agent == "q-learning" else ExplorerName.NONE
        self.explorer = ExplorerName(self.explorer or usual)
        self.reward_range = self.reward_range and cast(Any, tuple(self.reward_range))
        self._complete("explorer", _DEFAULTS, _TAKES)
        takes = {name: signature(kind).parameters for name, kind in AGENTS.items()}
        own = takes[self.agent]
        defaults = {name: own[name].default if name in own else None for name in _AGENT_OPTIONS}
        self._complete("agent", defaults, takes)

    def _complete(self, kind: str, defaults: dict[str, Any], takes: Mapping[str, Any]) -> None:
        """Fill in defaults, since a checkpoint must outlast them. Refuse what does not apply."""
        chosen = getattr(self, kind)
        for name, default in defaults.items():
            if name in takes[chosen] and getattr(self, name) is None:
                if default is Parameter.empty:
                    raise ValueError(f"--{kind} {chosen} needs {_flag(name)}")
                setattr(self, name, default)
            elif name not in takes[chosen] and getattr(self, name) is not None:
                takers = " or ".join(each for each, names in takes.items() if name in names)
                raise ValueError(f"{_flag(name)} needs --{kind} {takers}")


class Run:
    """An environment, an agent and their results so far."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.settings, self._path = settings, folder / _CHECKPOINT
        world = make_env(
            settings.env_id_or_map, settings.slip, settings.max_episode_steps, settings.layout_seed
        )
        self.env = _wrap(world, settings)
        options = {name: getattr(settings, name) for name in _AGENT_OPTIONS}
        options = {name: value for name, value in options.items() if value is not None}
        self.agent = AGENTS[settings.agent](self.env, **options)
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
            # The file never says what to import or open: the command line names the environment.
            settings = Settings(**{**saved, "env_id_or_map": given["env_id_or_map"]})
        except (LookupError, TypeError) as error:
            raise ValueError(f"{path} is not from loco-gym train: read it with lg.load") from error
        if Path(saved["env_id_or_map"]).name != Path(settings.env_id_or_map).name:
            raise ValueError(f"{path} is a run on {saved['env_id_or_map']}: name that again")
        for name, value in given.items():
            if value != (before := getattr(settings, name)):
                was = f"{_flag(name)} {before}" if before is not None else f"no {_flag(name)}"
                raise ValueError(f"{path} is a run with {was}: leave the option out to resume it")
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

        seed = self.settings.seed if self._result is None else None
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
            "settings": asdict(self.settings),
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


def _wrap(env: Env, settings: Settings) -> lg.Explore:
    options = {name: getattr(settings, name) for name in _TAKES[str(settings.explorer)]}
    if settings.explorer is ExplorerName.NONE:
        return lg.Explore(env, lg.Explorer(0.0))
    if settings.explorer is ExplorerName.EPSILON_LOCO:
        if (steps := options.pop("model_steps")) is not None:
            checks.integer("model-steps", steps, 1)
            options["oracle"] = lg.estimate_model(env, steps=steps, seed=settings.seed)
        return lg.EpsilonLOCO(env, **options)
    if settings.explorer is ExplorerName.MEMORY_LOCO:
        return lg.MemoryLOCO(env, **options)
    epsilon = checks.probability("epsilon", settings.epsilon)
    if settings.explorer is ExplorerName.CONSTANT:
        return lg.Explore(env, lg.Explorer(epsilon))
    steps = checks.integer("decay-steps", settings.decay_steps)
    return lg.Explore(env, lg.Explorer(lg.rates.Decay(1, epsilon, steps)))


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
