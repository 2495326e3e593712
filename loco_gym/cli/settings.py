"""The options of `loco-gym train` that stay the same throughout a run."""

from dataclasses import dataclass
from inspect import Parameter
from typing import Any, Self

from loco_gym.options import parse
from loco_gym.recipes.makers import CATALOGUES, Maker, defaults_of, look_up
from loco_gym.recipes.worlds import make_env
from loco_gym.stack import Env
from loco_gym.training.inspection import model_if_any

_OF_THE_RUN = {"seed": 0, "slip": None, "layout_seed": None, "max_episode_steps": None}


@dataclass(frozen=True)
class Settings:
    """Holds every option by name, defaults too, since a checkpoint must outlast them."""

    options: dict[str, Any]

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """Fill in defaults, and refuse options that do not apply."""
        agent = given.setdefault("agent", "q-learning")
        usual = "none" if agent != "q-learning" else "constant" if "epsilon" in given else "default"
        options = {"env": given["env"], "agent": agent, "explorer": usual, **_OF_THE_RUN}
        for kind in CATALOGUES:
            options = defaults_of(look_up(kind, given.get(kind, options[kind]))) | options
        for key in (key for key in given if key not in options):
            raise _misplaced(key)
        options |= ({"alpha": None} if "alpha" in options else {}) | given  # see `for_env`
        for key in (key for key, value in options.items() if value is Parameter.empty):
            raise ValueError(f"--agent {agent} needs {_flag(key)}")
        return cls(options)

    def check_same(self, given: dict[str, Any], where: object) -> None:
        """Refuse options that were given again with other values."""
        for key, value in given.items():
            before = self.options.get(key)
            if value != (tuple(before) if isinstance(before, list) else before):
                was = f"{_flag(key)} {before}" if before is not None else f"no {_flag(key)}"
                raise ValueError(f"{where} is a run with {was}: leave the option out to resume it")

    def make_env(self) -> Env:
        """Return the environment, with no explorer."""
        keys = "env", "slip", "max_episode_steps", "layout_seed"
        return make_env(*(self.options[key] for key in keys))

    def for_env(self, env: Env) -> Self:
        """Choose Q-learning's rate, if it is open. At 0.5, chance leaves loops in the policy."""
        if self.options.get("alpha", 0) is not None:
            return self
        has_chance = (model := model_if_any(env)) is not None and not model.is_deterministic
        return type(self)(self.options | {"alpha": 0.1 if has_chance else 0.5})

    def make(self, kind: str, env: Env) -> Any:
        """Return the agent or the explorer."""
        name = self.options[kind]
        own = {key: self.options[key] for key in defaults_of(look_up(kind, name))}
        return Maker.of(kind, name, own, name).make(env, self.options["seed"])


def gather(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags that were given, with the options in `name,key=value` beside them."""
    given = {key: value for key, value in flags.items() if value is not None}
    for kind in CATALOGUES.keys() & given.keys():
        given[kind], own = parse(given[kind])
        required = defaults_of(look_up(kind, given[kind])).keys() - own.keys()
        Maker.of(kind, given[kind], own | dict.fromkeys(required), given[kind])
        for key in own.keys() & given.keys():
            raise ValueError(f"{key} is given twice: in --{kind}, and as {_flag(key)}")
        given |= own
    return given


def _misplaced(key: str) -> ValueError:
    takers = [
        f"--{kind} {' or '.join(names)}"
        for kind, catalogue in CATALOGUES.items()
        if (names := [name for name, maker in catalogue.items() if key in defaults_of(maker)])
    ]
    return ValueError(f"{_flag(key)} needs {', or '.join(takers)}")


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"
