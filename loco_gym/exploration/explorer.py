"""The explorer that users hold."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, Self, cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks, stack
from loco_gym.arrays import Ints
from loco_gym.exploration import vector
from loco_gym.exploration.actions import BoxActions
from loco_gym.exploration.copies import CopiesLink
from loco_gym.exploration.core import NOWHERE, Engine, ExplorerCore
from loco_gym.exploration.moves import Frontier, Uniform
from loco_gym.exploration.per_copy import PerCopy
from loco_gym.exploration.protocols import Choice, Move, Rate, StateDict, listens
from loco_gym.exploration.rates import DEFAULT_EPSILON, Constant, Expeditions, Oracle
from loco_gym.exploration.registry import build_rule, dump_rule
from loco_gym.exploration.single import SingleLink
from loco_gym.jit import is_compilable
from loco_gym.states import StateFn, States
from loco_gym.streams import Role, new_stream

_PATIENCE = 1000  # choices without one observed transition


class Explorer:
    """Pairs a rate (when to explore) with a move (what to do then).

    Give it to `Explore`, `train` or an integration, or `attach` it and call `choose` and `observe`
    yourself. With no arguments it is ε-greedy: the default one comes from `default_explorer`.

    Args:
        rate: A rate from `loco_gym.rates`, your own `Rate`, or a number for a constant ε.
        move: A move from `loco_gym.moves`, or your own `Move`. By default, uniform.
        seed: Seeds the explorer's own random stream.
    """

    def __init__(
        self,
        rate: Rate | float = DEFAULT_EPSILON,
        move: Move | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        rate = Constant(cast(float, rate)) if isinstance(rate, Real) else rate
        move = Uniform() if move is None else move
        for name, rule, protocol in (("rate", rate, Rate), ("move", move, Move)):
            if isinstance(rule, type):
                raise TypeError(f"{name} is a class: call it, as in {rule.__name__}()")
            if not isinstance(rule, protocol):
                method = "epsilon" if protocol is Rate else "action"
                raise TypeError(
                    f"{name} must be an object with the methods {method}, observe and reset, "
                    f"got {rule!r}"
                )
        self._own_seed = checks.seed(seed)
        self._is_seeded = seed is not None
        self._link: SingleLink | vector.VectorLink | None = None
        self.state_fn: StateFn | None = None  # as last passed to `attach`
        self._patience = _PATIENCE
        self.reads_buffer = False  # set by `wrap_buffer`, so that nothing else reports steps too
        self._shared = new_stream(Role.EXPLORER, seed), np.ones(1, np.bool_), np.array([NOWHERE])
        self.engine = Engine()
        self.use(cast(Rate, rate), move)

    def __repr__(self) -> str:
        return f"Explorer({_describe(self.rate)}, {_describe(self.move)})"

    @property
    def rate(self) -> Rate:
        """Decides when to explore."""
        return self._rate

    @property
    def move(self) -> Move:
        """Decides what an exploring step does."""
        return self._move

    @property
    def states(self) -> States | None:
        """How the environment that was last attached has its states told apart, if one was."""
        return None if self._link is None else self._link.states

    @property
    def link(self) -> SingleLink | vector.VectorLink:
        """The connection to the environment that was last attached."""
        if self._link is None:
            raise ValueError("the explorer does not know the spaces: call explorer.attach(env)")
        return self._link

    def attach(self, env: stack.Env | vector.VectorEnv, state_fn: StateFn | None = None) -> Self:
        """Get ready for an environment, and return the explorer.

        Args:
            env: A Gymnasium environment. For a vector one, `choose` and `observe` take batches.
            state_fn: Names the state of an observation. See `loco_gym.states` for the defaults.
        """
        if isinstance(env, gym.vector.VectorEnv):
            vector.refuse_second_explorer(env)
            self._link = vector.VectorLink(self, env, state_fn)
        else:
            stack.refuse_second_explorer(env)
            self._link = SingleLink(self, env, state_fn)
        self.state_fn = state_fn
        return self

    def choose(self, observation: Any, action: Any, mask: Any = None) -> Choice:
        """Decide whether to keep the `action` that the agent proposes, or to explore instead.

        A `mask`, such as `info["action_mask"]`, marks the actions that exploring may take.
        """
        if self._patience and self.training:
            self._patience -= 1
            is_blind = isinstance(self.rate, Constant | Oracle) and isinstance(self.move, Uniform)
            if not (self._patience or is_blind):
                message = "the explorer is never told what happens: call observe, or wrap_buffer"
                warnings.warn(message, stacklevel=2)
        return self.link.choose(observation, action, mask)

    def observe(
        self,
        observation: Any,
        action: Any,
        reward: Any,
        next_observation: Any,
        terminated: Any,
        truncated: Any,
    ) -> None:
        """Report the step that was executed."""
        self._patience = 0
        self.link.observe(observation, action, reward, next_observation, terminated, truncated)

    def listen(self, values: ArrayLike, change: float = 0.0) -> None:
        """Tell Boltzmann or VDBE the agent's values in this state, and its latest update α·TD."""
        row = checks.floats("values", values)
        if row.shape != (self.link.actions.size,) or not np.isfinite(row).all():
            raise ValueError(
                f"values must be one finite number for each action, got {values!r:.60}"
            )
        for rule in filter(listens, (self.rate, self.move)):
            cast(Any, rule).listen(row, checks.real("change", change))

    def reset(self, seed: int | None = None) -> None:
        """Start afresh: forget memory and schedule, and reseed from `seed` and one's own seed."""
        self._reseed(self._own_seed, seed)
        self.rate.reset()
        self.move.reset()
        self.core.start_episode()

    def seed(self, seed: int) -> None:
        """Give the explorer a seed of its own, as the constructor does, and keep its memory."""
        self._reseed(seed)
        self._own_seed = checks.seed(seed)

    def offer_seed(self, seed: int | None) -> None:
        """Use `seed` only if the explorer has had none yet, so that no noise is ever replayed."""
        if seed is not None and self.training and not self._is_seeded:
            self._reseed(seed)

    @property
    def training(self) -> bool:
        """False in evaluation mode, in which nothing is explored and nothing is observed."""
        return bool(self.core.training[0])

    @training.setter
    def training(self, training: bool) -> None:
        self.core.training[0] = training

    @contextmanager
    def evaluation(self) -> Iterator[None]:
        """Be in evaluation mode for the length of a `with` block."""
        was_training, self.training = self.training, False
        try:
            yield
        finally:
            self.training = was_training

    def state_dict(self, keep_foreign: bool = False) -> StateDict:
        """Return settings, memory and random stream as plain data."""
        return {
            "rate": dump_rule(self.rate, keep_foreign),
            "move": dump_rule(self.move, keep_foreign),
            "stream": int(self.core.stream[0]),
            "position": int(self.core.position[0]),
            "own_seed": self._own_seed,
            "is_seeded": self._is_seeded,
        }

    @classmethod
    def from_state_dict(cls, state: StateDict, rules: Iterable[type] = ()) -> Self:
        """Rebuild an explorer. `rules` lists the classes of any rules of your own."""
        rate, move = (build_rule(state[name], rules) for name in ("rate", "move"))
        explorer = cls(rate, move, seed=state["own_seed"])
        explorer.core.stream[0], explorer.core.position[0] = state["stream"], state["position"]
        explorer._is_seeded = bool(state["is_seeded"])
        return explorer

    def check_takes_over(self, other: "Explorer") -> None:
        """Refuse to carry on from an explorer with other settings, or for another environment."""
        if repr(other) != repr(self):
            raise ValueError(f"the saved explorer is {other}, but env has {self}: make them agree")
        if self._link is not None:
            other.check_fit(self._link)

    def take_over(self, other: "Explorer") -> None:
        """Carry on from another explorer, which must not be used afterwards."""
        self.check_takes_over(other)
        self.use(other.rate, other.move)
        self.core.stream[:], self.core.position[:] = other.core.stream, other.core.position
        self._own_seed, self._is_seeded = other._own_seed, other._is_seeded

    def use(self, rate: Rate, move: Move) -> None:
        """Swap the rules, keeping the random stream and the mode."""
        self._rate, self._move = rate, move
        self.core = ExplorerCore(rate, move, *self._shared)
        self.engine.run(self.core)
        self._copies = 0

    def spread(self, copies: int) -> tuple[Ints, Ints]:
        """Give each copy its own memory. Return the arrays that select one, for rate and move."""
        if copies > self._copies:
            rate, move = (_for_copies(rule, copies) for rule in (self.rate, self.move))
            self._selectors = _selector(rate, copies), _selector(move, copies)
            self.use(rate, move)
            self._copies = copies
        return self._selectors

    def check_fit(self, link: SingleLink | CopiesLink) -> None:
        """Refuse an environment that the rules do not suit."""
        if isinstance(self.rate, Oracle):
            self.rate.check_states(link.states)
            for layout in link.layouts:
                self.rate.check_layout(layout)
        for rule in filter(listens, (self.rate, self.move)) if isinstance(link, CopiesLink) else ():
            raise TypeError(
                f"{type(rule).__name__} needs the agent's values, which only QLearning in train, "
                "or explorer.listen on a single environment, can give it"
            )
        if isinstance(link.actions, BoxActions) and not isinstance(self.move, Uniform):
            raise TypeError(f"{type(self.move).__name__} needs Discrete actions: use moves.Uniform")

    def _reseed(self, *seeds: int | None) -> None:
        self.core.stream[:] = new_stream(Role.EXPLORER, *seeds)
        self._is_seeded = any(seed is not None for seed in seeds)


def default_explorer(actions: gym.Space[Any] | None = None) -> Explorer:
    """Return the explorer that is used where none is given: expeditions to the frontier.

    Actions in a `Box` cannot be counted, so they are drawn at random with ε = 0.1.
    """
    if isinstance(actions, gym.spaces.Box):
        return Explorer(DEFAULT_EPSILON)
    return Explorer(Expeditions(), Frontier())


def check_explorer(explorer: Explorer | None, actions: gym.Space[Any] | None = None) -> Explorer:
    """Return `explorer`, or for None the default one for these actions."""
    if not isinstance(explorer, Explorer | None):
        raise TypeError(f"explorer must be an Explorer, like Explorer(0.1), got {explorer!r}")
    return explorer or default_explorer(actions)


def _describe(rule: object) -> str:
    rule = rule.rules[0] if isinstance(rule, PerCopy) else rule
    return repr(rule) if is_compilable(rule) else type(rule).__name__


def _for_copies(rule: Any, copies: int) -> Any:
    """Our rules know what to share between copies. A user's is duplicated."""
    is_ready = copies == 1 or is_compilable(rule) or hasattr(rule, "spread")
    return rule if is_ready else PerCopy([rule])


def _selector(rule: Any, copies: int) -> Ints:
    return rule.spread(copies) if hasattr(rule, "spread") else np.zeros(1, np.int64)
