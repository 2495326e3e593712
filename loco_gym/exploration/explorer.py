"""The explorer that users hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import NamedTuple, Self, SupportsFloat, cast

from loco_gym import checks
from loco_gym.exploration.core import ExplorerCore
from loco_gym.exploration.moves import Uniform
from loco_gym.exploration.protocols import Move, Rate
from loco_gym.exploration.rates import DEFAULT_EPSILON, Constant
from loco_gym.jit import bind
from loco_gym.spaces import Indexer, indexers
from loco_gym.stack import Env
from loco_gym.streams import Role, new_stream


class Choice(NamedTuple):
    """An explorer's answer for one step."""

    action: int
    """The action to execute, and to learn from."""
    explored: bool
    """Whether the move chose it, and not the agent."""
    epsilon: float
    """The chance of exploring in that state."""


class Explorer:
    """Pairs a rate (when to explore) with a move (what to do then).

    Give it to `Explore` or `train`, or `attach` it and call `choose` and `observe` yourself.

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
            if isinstance(rule, type) or not isinstance(rule, protocol):
                method = "epsilon" if protocol is Rate else "action"
                raise TypeError(
                    f"{name} must be an object with the methods {method}, observe and reset, "
                    f"got {rule!r}"
                )
        self._rate, self._move = cast(Rate, rate), move
        self._own_seed = checks.seed(seed)
        self._is_seeded = seed is not None
        self._spaces: tuple[Indexer, Indexer] | None = None
        self.core = ExplorerCore(self._rate, move, new_stream(Role.EXPLORER, seed))
        self._bound = bind(self.core)

    def __repr__(self) -> str:
        return f"Explorer({type(self.rate).__name__}, {type(self.move).__name__})"

    @property
    def rate(self) -> Rate:
        """Decides when to explore."""
        return self._rate

    @property
    def move(self) -> Move:
        """Decides what an exploring step does."""
        return self._move

    def attach(self, env: Env) -> Self:
        """Read an environment's spaces, check that the rate suits them, and return the explorer."""
        states, actions = indexers(env)
        if hasattr(self.rate, "check_states"):
            self.rate.check_states(states.size)
        self._spaces = states, actions
        return self

    def choose(self, observation: int, action: int) -> Choice:
        """Decide whether to keep the `action` that the agent proposes, or to explore instead."""
        states, actions = self._attached_spaces()
        executed, explored, epsilon = self._bound.choose(
            states.index(observation), actions.index(action), actions.size
        )
        return Choice(executed + actions.start, explored, epsilon)

    def observe(
        self,
        observation: int,
        action: int,
        reward: SupportsFloat,
        next_observation: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Report the step that was executed."""
        states, actions = self._attached_spaces()
        state, next_state = states.index(observation), states.index(next_observation)
        self._bound.observe(state, actions.index(action), float(reward), next_state, terminated)
        if truncated:
            self.core.start_episode()

    def reset(self, seed: int | None = None) -> None:
        """Start afresh: forget memory and schedule, and reseed from `seed` and one's own seed."""
        self._reseed(self._own_seed, seed)
        self.rate.reset()
        self.move.reset()
        self.core.start_episode()

    def seed(self, seed: int) -> None:
        """Give the explorer a seed of its own, as the constructor does, and keep its memory."""
        self._reseed(seed)
        self._own_seed = seed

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

    def _reseed(self, *seeds: int | None) -> None:
        self.core.stream[:] = new_stream(Role.EXPLORER, *seeds)
        self._is_seeded = any(seed is not None for seed in seeds)

    def _attached_spaces(self) -> tuple[Indexer, Indexer]:
        if self._spaces is None:
            raise ValueError("the explorer does not know the spaces: call explorer.attach(env)")
        return self._spaces


def default_explorer() -> Explorer:
    """Return the explorer that is used where none is given: ε-greedy with ε = 0.1."""
    return Explorer(DEFAULT_EPSILON)
