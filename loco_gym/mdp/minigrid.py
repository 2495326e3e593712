"""Find the exact model of one MiniGrid layout, by trying every action in every state of a copy."""

import copy
from typing import Any, NamedTuple

import numpy as np

from loco_gym import stack
from loco_gym.mdp.origin import UNKNOWN_LAYOUT, Origin, layout_of
from loco_gym.mdp.outcomes import Outcomes, Table, tabulate
from loco_gym.states import MiniGridStates

MAX_STATES = 200_000
_POSE = ("agent_pos", "agent_dir", "carrying")


def search(env: stack.Env, max_states: int = MAX_STATES) -> tuple[Table, Origin]:
    """Return the model of the layout that `env` is in, or of seed 0's if it was never reset.

    A model has no clock, so success pays 1, as if it took no time.
    """
    world = fresh_copy(env)
    name = type(world).__name__
    if hasattr(world, "instrs"):
        raise ValueError(f"{name} has no exact model: its mission keeps a memory")
    origin, states = Origin(MiniGridStates.description, layout_of(world)), MiniGridStates(world)
    observation = world.gen_obs()
    world.gen_obs = lambda: observation  # drawing the agent's view is most of a step's time
    randomness, attributes = world.np_random.bit_generator.state, _attributes(world)

    frontier = {}
    for position in getattr(world, "start_positions", [world.agent_pos]):
        world.agent_pos = position
        frontier[states.key()] = _Snapshot.of(world)
    starts, found, outcomes = np.array(list(frontier)), set(frontier), []
    # Counting each grid's poses shows early that there are too many. Loads lead to the most grids.
    grids, foreseen, loaded = set(), 0, dict[int, _Snapshot]()
    while frontier or loaded:
        key, snapshot = (loaded or frontier).popitem()
        for action in range(world.action_space.n):
            snapshot.restore(world)
            _, reward, terminated, _, _ = world.step(action)
            next_key = states.key()
            outcomes.append((key, action, float(reward), next_key, bool(terminated)))
            if not terminated and next_key not in found:
                found.add(next_key)
                (loaded if world.carrying else frontier)[next_key] = _Snapshot.of(world, snapshot)
                if (grid := states.grid_key()) not in grids:
                    grids.add(grid)
                    foreseen += _count_poses(world)
        if world.np_random.bit_generator.state != randomness:
            raise ValueError(f"{name} has no exact model: its steps are random")
        if _attributes(world) != attributes:
            raise ValueError(f"{name} has no exact model: it keeps state off the grid")
        if max(len(found), foreseen) > max_states:
            raise ValueError(f"{name} has over {max_states:,} states to search")

    table = tabulate(Outcomes.from_rows(outcomes), starts, int(world.action_space.n), None)
    has_moved = getattr(env.unwrapped, "step_count", 0) > 0
    if has_moved and MiniGridStates(env).key() not in np.asarray(table.keys):
        raise ValueError(f"{name} is in mid-episode, in a layout that cannot be rebuilt: reset it")
    return table._replace(counts=None), origin


def fresh_copy(env: stack.Env) -> Any:
    """Copy the environment as it is, or was, at the start of an episode."""
    world: Any = env.unwrapped
    unshared = {id(world.window): None, id(world.clock): None}  # Pygame's objects cannot be copied
    twin: Any = copy.deepcopy(world, unshared)
    twin.render_mode = None
    if len(pinned := stack.pinned_seeds(env)) == 1:
        twin.reset(seed=pinned[0])
    elif layout_of(env) == UNKNOWN_LAYOUT:
        twin.reset(seed=max(0, world._np_random_seed or 0))
    return twin


def _count_poses(world: Any) -> int:
    """Count the poses that the agent can walk to over empty squares, and so changing nothing."""
    cells, width = world.grid.grid, world.width
    waiting = [world.agent_pos[1] * width + world.agent_pos[0]]
    reached = set(waiting)
    for here in waiting:
        for there in (here - 1, here + 1, here - width, here + width):
            if there not in reached and 0 <= there < len(cells) and cells[there] is None:
                reached.add(there)
                waiting.append(there)
    return 4 * len(reached)


def _attributes(world: Any) -> list[Any]:
    """Return the plain attributes that a subclass could keep state in."""
    return [
        (name, ascii(value))
        for name, value in vars(world).items()
        if isinstance(value, int | float | str | set | np.generic | None)
        and name not in (*_POSE, "step_count")
    ]


class _Snapshot(NamedTuple):
    """All that a step can change. Objects keep their identity, which some tasks rely on."""

    pose: list[Any]
    cells: list[Any]
    doors: list[tuple[Any, bool, bool]]

    @classmethod
    def of(cls, world: Any, parent: "_Snapshot | None" = None) -> "_Snapshot":
        cells = world.grid.grid
        if parent is None:
            doors = [thing for thing in cells if thing is not None and thing.type == "door"]
        else:
            doors = [door for door, *_ in parent.doors]
        return cls(
            [getattr(world, name) for name in _POSE],
            parent.cells if parent is not None and parent.cells == cells else list(cells),
            [(door, door.is_open, door.is_locked) for door in doors],
        )

    def restore(self, world: Any) -> None:
        world.agent_pos, world.agent_dir, world.carrying = self.pose
        if world.grid.grid != self.cells:
            world.grid.grid[:] = self.cells
        for door, is_open, is_locked in self.doors:
            door.is_open, door.is_locked = is_open, is_locked
        world.step_count = -1  # the step counts itself before it works out the reward
