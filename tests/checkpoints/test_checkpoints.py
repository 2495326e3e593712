import json
import pickle
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import reference
from minigrid.wrappers import PositionBonus, ReseedWrapper

import loco_gym as lg
from loco_gym.checkpoints import archive

ENVS = {
    "ours": partial(gym.make, "LOCO/GridWorld-v0", 30, layout="S..#S\n.#...\n...#G", slip=0.2),
    "taxi": partial(gym.make, "Taxi-v4", is_rainy=True),
    "cliff": partial(gym.make, "CliffWalkingSlippery-v1"),
    "blackjack": partial(gym.make, "Blackjack-v1"),
    "cart pole": partial(gym.make, "CartPole-v1"),
    "one layout": reference.door_key,
    "many layouts": partial(gym.make, "minigrid:MiniGrid-Dynamic-Obstacles-Random-5x5-v0"),
    "ours, disguised": lambda: gym.wrappers.FlattenObservation(ENVS["ours"]()),
}
DECAY = lg.rates.Decay(1, 0.1, 900)
WRAPPERS = {
    "bare": lambda env: env,
    "decay": lambda env: lg.Explore(env, lg.Explorer(lg.rates.Decay(1, 0.1, 900))),
    "memory": lambda env: lg.MemoryLOCO(env, 12, DECAY, 0.5, capacity=200),
    "oracle": lambda env: lg.EpsilonLOCO(env, 5, DECAY, oracle=lg.estimate_model(env, steps=300)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("make", ENVS.values(), ids=ENVS)
@pytest.mark.slow
def test_a_resumed_run_equals_an_uninterrupted_one(make, wrap, path):
    def start():
        env = wrap(make())
        shares = isinstance(env.observation_space, gym.spaces.Discrete)
        return env, lg.QLearning(
            env, replay=2, buffer=getattr(env, "buffer", None) if shares else None
        )

    env, whole = start()
    expected = lg.train(env, whole, steps=1000, seed=1)
    env, agent = start()
    result = lg.train(env, agent, steps=3, seed=1)
    for limit in ({"steps": 330}, {"episodes": 1, "steps": 300}, {"steps": 1}, {}):
        lg.save(path, env, agent)
        env = wrap(make())
        agent = lg.load(path, env).agent
        result = result.then(lg.train(env, agent, **limit or {"steps": 1000 - result.steps}))
    assert agent.q.tobytes() == whole.q.tobytes()
    assert np.array_equal(agent.keys, whole.keys)
    for name in ("returns", "lengths", "epsilons", "terminated"):
        assert np.array_equal(getattr(result, name), getattr(expected, name))
    assert sorted(result.visits) == sorted(expected.visits)


def door_keys(*seeds):
    return ReseedWrapper(gym.make("MiniGrid-DoorKey-5x5-v0", max_steps=30), seeds)


class Echo(gym.Wrapper):
    """Pays the episode's latest rewards again."""

    def reset(self, **options):
        self.total = 0
        return super().reset(**options)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.total = self.total / 2 + reward
        return observation, self.total, *rest


STATEFUL = {
    "seeds": partial(door_keys, 0, 1, 2, 3, 4),
    "rewards": lambda: gym.wrappers.NormalizeReward(ENVS["ours"]()),
    "observations": lambda: gym.wrappers.NormalizeObservation(ENVS["cart pole"]()),
    "sticky": lambda: gym.wrappers.StickyAction(ENVS["ours"](), 0.8),
    "time": lambda: gym.wrappers.TimeAwareObservation(ENVS["ours"](), flatten=False),
    "frames": lambda: gym.wrappers.FrameStackObservation(ENVS["ours"](), 3),
    "a user's": lambda: Echo(ENVS["ours"]()),
}


@pytest.mark.filterwarnings("error::UserWarning", "ignore:the state of Echo")
@pytest.mark.parametrize("make", STATEFUL.values(), ids=STATEFUL)
def test_a_run_resumes_alike_under_wrappers_with_a_memory(make, path):
    env = lg.MemoryLOCO(make())
    lg.train(env, agent := lg.QLearning(env), steps=253, seed=0)
    for limit in ({"episodes": 1}, {"steps": 47}, {"steps": 47}):
        lg.save(path, env, agent)
        lg.train(env, agent, **limit)
        loaded = lg.load(path, env := lg.MemoryLOCO(make())).agent
        lg.train(env, loaded, **limit)
        np.testing.assert_equal((loaded.q, loaded.keys), (agent.q, agent.keys))
        agent = loaded


def test_a_wrapper_whose_state_is_lost_is_named(path):
    env = PositionBonus(door_keys(0))
    lg.train(env, agent := lg.QLearning(env), episodes=1, seed=0)
    lg.save(path, env, agent)
    with pytest.warns(UserWarning, match="the state of PositionBonus is not saved"):
        lg.load(path, PositionBonus(door_keys(0)))


def test_an_explorer_alone_carries_on_alike(path):
    def run(explorer, steps):
        choices = []
        for state in np.random.default_rng(steps).integers(3, size=steps):
            choices.append(explorer.choose(state, 0))
            explorer.observe(state, choices[-1].action, 0, (state + 1) % 3, False, False)
        return choices

    env = gym.make("Taxi-v4")
    explorer = lg.Explorer(lg.rates.Memory(9, DECAY, smoothing=0.3, max_skip=2)).attach(env)
    run(explorer, 50)
    lg.save(
        path, explorer=explorer, extra={"note": "=é", "losses": np.arange(3.0), "at": [None, 1]}
    )
    agent, loaded, extra = lg.load(path)
    assert run(loaded.attach(env), 99) == run(explorer, 99)
    np.testing.assert_equal(
        (agent, extra), (None, {"note": "=é", "losses": [0, 1, 2], "at": [None, 1]})
    )


@pytest.mark.parametrize("is_named", [False, True])
def test_an_explorer_that_was_passed_to_train_becomes_the_agents(path, is_named):
    env, explorer = gym.make("LOCO/Maze-v0"), lg.Explorer(lg.rates.Decay(1, 0, 500))
    lg.train(env, agent := lg.QLearning(env), steps=250, seed=0, explorer=explorer)
    lg.save(path, env, agent, explorer=explorer if is_named else None)
    lg.train(env, agent, steps=250, explorer=explorer)
    lg.train(env, loaded := lg.load(path, env).agent, steps=250)
    assert np.array_equal(loaded.q, agent.q)


def test_a_vector_wrapper_keeps_every_copys_memory(path):
    first, second = (lg.vector.MemoryLOCO(gym.make_vec("LOCO/Maze-v0", 4), eta=1) for _ in range(2))
    first.reset(seed=0)
    for actions in np.random.default_rng(0).integers(4, size=(30, 4)):
        first.step(actions)
    lg.save(path, first)
    lg.load(path, second)
    steps = [
        [env.reset(seed=1), *(env.step([1] * 4) for _ in range(20))] for env in (first, second)
    ]
    np.testing.assert_equal(*steps)
    assert len(set(steps[0][1][4]["epsilon"])) > 1


class Fading:
    def __init__(self, steps=0):
        self.steps = steps

    def epsilon(self, state):
        return 1 / (1 + self.steps)

    def observe(self, transition):
        self.steps += 1

    def reset(self):
        self.steps = 0


class SavedFading(Fading):
    def state_dict(self):
        return {"steps": self.steps}

    @classmethod
    def from_state_dict(cls, state):
        return cls(**state)


def test_a_users_rule_is_built_only_if_it_is_listed(path):
    with pytest.raises(TypeError, match="Fading cannot be saved: give it a method state_dict"):
        lg.save(path, explorer=lg.Explorer(Fading()))
    lg.save(path, explorer=lg.Explorer(SavedFading(7)))
    with pytest.raises(lg.CheckpointError, match=r"pass rules=\[SavedFading\]"):
        lg.load(path)
    assert lg.load(path, rules=[SavedFading]).explorer.rate.steps == 7


def maze(seed=0, **options):
    return lg.MemoryLOCO(lg.envs.make_gridworld(lg.envs.maze(5, seed=seed)), **options)


@pytest.fixture
def saved(path):
    env = maze(capacity=20)
    lg.train(env, agent := lg.QLearning(env, replay=1, buffer=env.buffer), steps=50, seed=0)
    lg.save(path, env, agent)
    return agent


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: None, r"call load\(path, env\)"),
        (partial(maze, 1), "saved on another map"),
        (partial(maze, tau=5), r"saved explorer is .*tau=10.* but env has .*tau=5"),
        (partial(maze, state_fn=abs), "any state_fn"),
        (partial(maze, use_action_mask=True), "saved with use_action_mask=False"),
        (lambda: lg.MemoryLOCO(gym.make("Taxi-v4")), r"saved with the states Discrete\(17\)"),
    ],
)
def test_the_wrong_environment_is_refused_and_left_alone(path, make, message):
    env = make()
    with pytest.raises(lg.CheckpointError, match=message):
        lg.load(path, env)
    assert env is None or (env.state_key, len(env.buffer)) == (None, 0)


def test_an_explorer_must_be_the_saved_one_on_the_saved_states(path):
    bare = maze().env
    for parts in ([bare], [bare, lg.QLearning(bare)]):
        lg.save(path, *parts)
        with pytest.raises(lg.CheckpointError, match="without its exploring wrapper"):
            lg.load(path, maze())
    lg.save(path, maze(state_fn=lambda state: state % 2))
    with pytest.raises(lg.CheckpointError, match="explorer was saved with the states state_fn"):
        lg.load(path, maze())
    with pytest.warns(UserWarning, match="state_fn is not the code"):
        lg.load(path, maze(state_fn=lambda state: state % 3))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_state_fn_goes_to_the_part_that_had_one(path):
    env = maze().env
    explorer = lg.Explorer(lg.rates.Memory()).attach(env, lambda state: state % 2)
    lg.train(env, agent := lg.QLearning(env), steps=9, seed=0, explorer=explorer)
    lg.save(path, env, agent)
    agent, explorer, _ = lg.load(path, env, state_fn=lambda cell: cell % 2)
    assert (agent.state_fn, explorer.state_fn(3)) == (None, 1)


def test_another_minigrid_task_is_refused(path):
    ours = [gym.make("LOCO/MiniGrid-GridWorld-v0", layout=each) for each in ("S.G", "SG.")]
    for env, other in [
        (door_keys(0), gym.make("MiniGrid-Empty-5x5-v0")),
        (door_keys(0), door_keys(1)),
        ours,
    ]:
        lg.save(path, env, lg.QLearning(env))
        with pytest.raises(lg.CheckpointError, match="another MiniGrid task"):
            lg.load(path, other)


def test_a_damaged_file_is_refused_or_loads_whole(path, saved):
    good, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for number, place in enumerate(rng.integers(len(good), size=300)):
        flipped = bytes([good[place] ^ 1 << number % 8]) + good[place + 1 :]
        path.write_bytes(good[:place] + (flipped if number % 3 else b""))
        try:
            assert np.array_equal(lg.load(path, maze()).agent.q, saved.q)
        except lg.CheckpointError as error:
            refused += "use an earlier copy" in str(error)
    assert refused > 240


def leaves(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from leaves(value)


@pytest.mark.usefixtures("saved")
@pytest.mark.filterwarnings("ignore:the environment did not repeat")
@pytest.mark.parametrize("nonsense", [None, -7, 10**9, "x", np.zeros((2, 2))], ids=str)
def test_nonsense_in_any_field_is_refused_or_harmless(path, nonsense):
    contents, refused = archive.read(path), 0
    for owner, key in list(leaves(contents)):
        original, owner[key] = owner[key], nonsense
        archive.write(path, contents)
        owner[key] = original
        try:
            agent = lg.load(path, env := maze()).agent
        except lg.CheckpointError:
            refused += 1
        else:
            assert lg.train(env, agent or lg.QLearning(env), steps=20).steps == 20
    assert refused > 30


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file ran code",)


@pytest.mark.usefixtures("saved")
def test_newer_foreign_and_pickled_files(path):
    with np.load(path) as file:
        arrays = dict(file)
    newer = {**json.loads(arrays["document"].tobytes()), "version": archive.VERSION + 1}
    np.savez(path, **{**arrays, "document": np.frombuffer(json.dumps(newer).encode(), np.uint8)})
    with pytest.raises(lg.CheckpointError, match="upgrade loco_gym"):
        lg.load(path, maze())
    for write in [
        lambda: np.savez(path, **{**arrays, "array_0": np.array([Trap()])}),
        lambda: np.savez(path, q=np.zeros(3)),
        lambda: path.write_bytes(pickle.dumps(Trap())),
        lambda: path.write_bytes(b""),
    ]:
        write()
        with pytest.raises(lg.CheckpointError, match="is damaged, or is no loco_gym checkpoint"):
            lg.load(path, maze())


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_an_interrupted_save_leaves_the_earlier_file_whole(path, saved, monkeypatch, error):
    def write_half(file, **arrays):
        file.write(b"PK")
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", write_half)
    with pytest.raises(error):
        lg.save(path, maze(), saved)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


@pytest.mark.parametrize("extra", [{1: 2}, [object()], np.array([None])])
def test_what_would_not_come_back_is_not_saved(path, extra):
    with pytest.raises(TypeError, match="checkpoint"):
        lg.save(path, explorer=lg.Explorer(), extra=extra)


STORED = {
    "gridworld": lambda: WRAPPERS["memory"](ENVS["ours"]()),
    "minigrid": lambda: lg.EpsilonLOCO(reference.door_key(1), epsilon=DECAY),
    "tiles": lambda: WRAPPERS["decay"](ENVS["cart pole"]()),
    "projections": lambda: gym.wrappers.TransformObservation(
        ENVS["ours, disguised"](), lambda one_hot: one_hot / 2, gym.spaces.Box(0, 1, (12,), float)
    ),
    "tuples": ENVS["blackjack"],
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", STORED)
def test_files_of_format_version_1_still_carry_on_alike(name):
    """Never write these files again. Each holds the table that 200 more steps then gave."""
    env = STORED[name]()
    agent, _, expected = lg.load(Path(__file__).parent / "version_1" / f"{name}.npz", env)
    lg.train(env, agent, steps=200)
    assert expected.any()
    assert agent.q == pytest.approx(expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lg.Explorer(lg.rates.VDBE(), lg.moves.Persistent()),
        lambda: lg.Explorer(1.0, lg.moves.Boltzmann()),
    ],
)
@pytest.mark.slow
def test_the_baselines_resume_exactly(make, path):
    env = ENVS["ours"]()
    whole, agent = (lg.QLearning(env, initial=1, bonus=0.1) for _ in range(2))
    lg.train(env, whole, steps=900, seed=1, explorer=make(), compiled=False)
    lg.train(env, agent, steps=333, seed=1, explorer=make(), compiled=False)
    lg.save(path, env, agent)
    agent = lg.load(path, env := ENVS["ours"]()).agent
    lg.train(env, agent, steps=567, compiled=False)
    assert agent.q.tobytes() == whole.q.tobytes()
