"""Estimate a model from sampled transitions."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from gymnasium import Space, spaces

from loco_gym import checks, stack
from loco_gym.mdp.logs import parts_of, rows_of
from loco_gym.mdp.model import TabularMDP
from loco_gym.mdp.origin import UNKNOWN_LAYOUT, Origin, layout_of
from loco_gym.mdp.outcomes import Outcomes, tabulate
from loco_gym.spaces import Indexer
from loco_gym.states import DiscreteStates, StateFn, States, for_space, is_minigrid, states_of
from loco_gym.streams import Role, new_stream

MAX_STEPS = 20_000_000
MAX_PAIRS = 100_000_000
_DEFAULT_STEPS = 100_000
_NEVER_TEXT = (
    spaces.Box,
    spaces.Dict,
    spaces.Discrete,
    spaces.MultiBinary,
    spaces.MultiDiscrete,
    spaces.Tuple,
)

_Step: TypeAlias = tuple[int, int, float, int, bool, bool]  # the last says that the episode ended


def estimate_model(
    env: stack.Env,
    transitions: Iterable[Any] | None = None,
    *,
    steps: int | None = None,
    seed: int | None = 0,
    state_fn: StateFn | None = None,
) -> TabularMDP:
    """Estimate a model from logged transitions, or from random play.

    Each outcome gets its observed frequency, and an action never tried stays put. The model's
    `keys` name its states, and its `counts` say how often each action was tried.

    Args:
        env: An environment with `Discrete` actions. Given `transitions`, it is not stepped.
        transitions: Rows of observation, action, reward, next observation, terminated and
            optionally truncated, in the order that they happened. A pandas table, dicts and named
            tuples are read by their names.
        steps: How long to play at random instead. By default 100,000 steps.
        seed: Seeds the play.
        state_fn: Names the state of an observation. Explore with the same one.
    """
    actions = Indexer(stack.check_env_type(env).action_space, "action")
    if transitions is None:
        stack.refuse_second_explorer(env)
        states = states_of(env, state_fn)
        steps = checks.integer("steps", _DEFAULT_STEPS if steps is None else steps, 1, MAX_STEPS)
        samples = _play(env, states, actions, steps, checks.seed(seed))
    elif steps is None:
        states = for_space(env.observation_space, state_fn)
        samples = _read(transitions, env.observation_space, states, actions)
    else:
        raise TypeError("pass transitions or steps, not both")
    table = np.fromiter(samples, "i8, i8, f8, i8, ?, ?")
    if not len(table):
        raise ValueError("transitions is empty")
    *columns, ended = (table[name] for name in table.dtype.names or ())
    outcomes = Outcomes._make(columns)
    is_first = np.append(True, ended[:-1] | (outcomes.states[1:] != outcomes.next_states[:-1]))
    n_states = states.size if isinstance(states, DiscreteStates) else None
    checks.integer("states × actions", (n_states or 1) * actions.size, 1, MAX_PAIRS)
    # MiniGrid's keys tell its layouts apart by themselves.
    origin = Origin(states.description, UNKNOWN_LAYOUT if is_minigrid(env) else layout_of(env))
    estimate = tabulate(outcomes, outcomes.states[is_first], actions.size, n_states)
    return TabularMDP.build(*estimate, origin=origin)


def _play(
    env: stack.Env, states: States, actions: Indexer, steps: int, seed: int | None
) -> Iterator[_Step]:
    rng = np.random.default_rng(new_stream(Role.RANDOM_PLAY, seed))
    state = states.key(env.reset(seed=stack.usable_seed(env, seed))[0])
    for action in rng.integers(actions.size, size=steps).tolist():
        observation, reward, terminated, truncated, _ = env.step(action + actions.start)
        next_state, ended = states.key(observation), terminated or truncated
        yield state, action, states.timeless(float(reward)), next_state, terminated, ended
        state = states.key(env.reset()[0]) if ended else next_state


def _read(transitions: Any, space: Space[Any], states: States, actions: Indexer) -> Iterator[_Step]:
    for number, row in enumerate(rows_of(transitions)):
        try:
            observation, action, reward, next_observation, *flags = parts_of(row)
            for each in (observation, next_observation):
                if isinstance(each, str) and isinstance(space, _NEVER_TEXT):
                    raise ValueError(
                        f"the observation {each!r:.60} is text, as after a trip through a CSV "
                        "file: log arrays as lists, and read both observation columns with "
                        "pandas.read_csv(path, converters={column: ast.literal_eval, ...})"
                    )
            if not all(flag in (0, 1) for flag in flags):
                raise ValueError(f"terminated and truncated must be booleans, got {flags}")
            if isinstance(states, DiscreteStates):
                observation, next_observation = _whole(observation), _whole(next_observation)
            yield (
                states.key(observation),
                actions.index(_whole(action)),
                checks.real("reward", reward),
                states.key(next_observation),
                bool(flags[0]),
                any(flags),
            )
        except (TypeError, ValueError) as error:
            raise ValueError(f"transitions, row {number}: {error}") from error


def _whole(value: Any) -> Any:
    """Undo the conversion to floats that a log suffers in an array."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value
