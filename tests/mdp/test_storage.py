from pathlib import Path

import gymnasium as gym
import models
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import loco_gym as lg
from loco_gym.mdp import Origin

# Never write this file again: it stands for the models that users have saved.
STORED = Path(__file__).parent / "version_1" / "model.npz"

P = np.array([[[0.25, 0.75, 0], [0, 0.5, 0.5]], [[1, 0, 0], [0, 0, 1]], [[0, 0, 1], [0, 0, 1]]])
R = np.array([[1.0, -2], [0, 5], [0, 0]])


def full_model():
    """A model with every optional part, and rewards that depend on the next state."""
    return lg.TabularMDP.build(
        P.reshape(6, 3),
        lambda rows, successors: 10.0 * rows + successors,
        [0.75, 0.25, 0],
        np.array([False, False, True]),
        np.array([7, 2**62 - 1, -1]),
        np.array([[4, 2], [1, 3], [0, 0]]),
        origin=Origin("tiles of θ", 2**62 - 3),
    )


def assert_same(loaded, mdp):
    assert models.dense(loaded) == pytest.approx(models.dense(mdp), rel=1e-14, abs=0)
    assert loaded.initial == pytest.approx(mdp.initial, rel=1e-14, abs=0)
    for name in ("transition_rewards", "terminal", "keys", "counts"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(mdp, name), strict=True)
    assert loaded.origin == mdp.origin


def rewrite(path, **changes):
    """Write the stored model with some arrays replaced, or left out where None."""
    with np.load(STORED) as archive:
        arrays = dict(archive) | changes
    np.savez(path, **{name: each for name, each in arrays.items() if each is not None})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def test_every_part_comes_back(path):
    lg.save_model(path, full_model())
    loaded = lg.load_model(path)
    assert_same(loaded, full_model())
    assert loaded.transition_rewards.tolist() == [0, 1, 11, 12, 20, 32, 0, 0]
    assert not loaded.keys.flags.writeable


@given(models.mdps())
def test_any_model_comes_back(tmp_path_factory, mdp):
    path = tmp_path_factory.getbasetemp() / "any.npz"
    lg.save_model(path, mdp)
    assert_same(lg.load_model(path), mdp)


def test_environments_and_estimates_come_back(path):
    lake = gym.make("FrozenLake-v1")
    lg.save_model(path, lake)
    assert_same(lg.load_model(path), lg.TabularMDP.from_env(lake))
    estimate = lg.estimate_model(gym.make("CartPole-v1"), steps=200)
    lg.save_model(path, estimate)
    assert_same(lg.load_model(path), estimate)


def test_a_version_1_file_still_opens():
    assert_same(lg.load_model(STORED), full_model())


def test_the_path_is_kept_as_given_and_a_tilde_means_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    lg.save_model("~/models/first", full_model())
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [
        tmp_path / "home/models/first"
    ]
    assert_same(lg.load_model("~/models/first"), full_model())


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "arrays",
    [
        {"p": P, "r": R},
        {"P": P, "R": R},
        {"p": P.reshape(6, 3), "r": R},
        {"p": np.asfortranarray(P, np.float32), "r": R.astype(int)},
        {"p": P, "r": R, "gamma": 0.9, "notes": {"pickled": "but never read"}},
    ],
    ids=["plain", "capitals", "flat", "other types", "extras"],
)
def test_arrays_open_as_people_save_them(path, write, arrays):
    write(path, **arrays)
    loaded = lg.load_model(path)
    assert (models.dense(loaded) == P).all()
    assert (loaded.rewards == R).all()


def test_plain_files_may_give_starts_and_ends(path):
    np.savez(path, p=P, r=R, initial=[0, 1, 0], terminal=[False, False, True])
    loaded = lg.load_model(path)
    assert (loaded.initial.tolist(), loaded.terminal.tolist()) == ([0, 1, 0], [False, False, True])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"p": P}, r"one array named p and one named r, but it has \['p'\]"),
        ({"arr_0": P, "arr_1": R}, "it has .*arr_0"),
        ({"p": P, "P": P, "r": R}, "one array named p"),
        ({"p": P / 2, "r": R}, r"p row 0 \(state 0, action 0\) sums to 0.5"),
        ({"p": P.swapaxes(0, 1), "r": R}, r"p must have shape \(3, 2, 3\)"),
        ({"p": P, "r": "high"}, "r must be"),
        ({"p": sparse.csr_array(P.reshape(6, 3)), "r": R}, "no .npz of numbers"),
    ],
)
def test_plain_files_that_hold_no_model_are_refused(path, arrays, message):
    np.savez(path, **arrays)
    with pytest.raises(ValueError, match=f"model.npz.*{message}"):
        lg.load_model(path)


def test_object_arrays_are_refused_without_being_unpickled(path, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "unpickled",)

    objects = np.array([Marker()])
    for write in (lambda: np.savez(path, p=objects, r=R), lambda: rewrite(path, keys=objects)):
        write()
        with pytest.raises(ValueError, match=r"no \.npz of numbers"):
            lg.load_model(path)
    assert not (tmp_path / "unpickled").exists()


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, loco_gym_model_version=2, offsets=None)
    with pytest.raises(ValueError, match=r"format version 2.*upgrade loco_gym"):
        lg.load_model(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"chances": None}, "lacks 'chances'"),
        ({"chances": np.ones(8)}, "sums to 2"),
        ({"successors": np.full(8, 3)}, "< 3"),
        ({"rewards": np.full(8, np.nan)}, "not finite"),
        ({"initial": np.ones(1)}, "initial must have shape"),
        ({"keys": np.arange(2)}, "keys must be"),
        ({"keys": np.ones(3) / 2}, "keys must be"),
        ({"counts": np.ones((2, 3), int)}, "counts must be"),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=f"model.npz.*{message}"):
        lg.load_model(path)


def test_truncated_and_foreign_files_are_refused(path, tmp_path):
    whole = STORED.read_bytes()
    np.save(tmp_path / "p.npy", P)
    foreign = [b"p,r\n1,0\n", (tmp_path / "p.npy").read_bytes()]
    for content in [*(whole[:end] for end in range(0, len(whole), 97)), whole[:-1], *foreign]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.npz is damaged"):
            lg.load_model(path)
    with pytest.raises(FileNotFoundError):
        lg.load_model(tmp_path / "absent.npz")


def test_a_damaged_byte_never_gives_another_model(path):
    whole = STORED.read_bytes()
    for place in range(0, len(whole), 13):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            loaded = lg.load_model(path)
        except ValueError:
            continue
        assert_same(loaded, full_model())


def test_damage_that_numpy_alone_would_miss_is_refused(path):
    """NumPy reads only what a header asks for, and so may stop short of the checksum."""
    np.savez(path, r=np.ones((2, 2000)), p=np.full((2, 2000, 2), 0.5), terminal=[False, True])
    whole = path.read_bytes()
    narrowed = whole.replace(b"<f8", b"<f4", 1)
    renamed = b"terminaX".join(whole.rsplit(b"terminal", 1))
    for content in (narrowed, renamed):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is damaged"):
            lg.load_model(path)
