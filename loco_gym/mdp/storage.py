"""Models as `.npz` files: our own, and those that users write with `numpy.savez(p=…, r=…)`."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from loco_gym.files import atomic
from loco_gym.mdp.model import Source, TabularMDP, as_mdp
from loco_gym.mdp.origin import Origin

VERSION = 1
_MARK = "loco_gym_model_version"
_PLAIN = {"p", "r", "initial", "terminal"}


def save_model(path: str | Path, env_or_mdp: Source) -> None:
    """Write a model, whole or not at all."""
    mdp, path = as_mdp(env_or_mdp), Path(path).expanduser()
    table = mdp.transitions
    arrays: dict[str, Any] = {
        _MARK: VERSION,
        "offsets": table.indptr,
        "successors": table.indices,
        "chances": table.data,
        "rewards": mdp.transition_rewards,
        "initial": mdp.initial,
        "terminal": mdp.terminal,
        "keys": mdp.keys,
        "counts": mdp.counts,
        "states": mdp.origin.states,
        "layout": mdp.origin.layout,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **{name: each for name, each in arrays.items() if each is not None})


def load_model(path: str | Path) -> TabularMDP:
    """Read what `save_model` wrote, or the arguments of `TabularMDP.from_arrays` by name."""
    with Path(path).expanduser().open("rb") as file:
        try:
            # NumPy reads only what a header asks for, so it can stop short of a checksum.
            with ZipFile(file) as members:
                if damaged := members.testzip():
                    raise BadZipFile(f"{damaged} fails its check")
            with NpzFile(file, allow_pickle=False) as archive:
                names = archive.files
                wanted = [each for each in names if _MARK in names or each.lower() in _PLAIN]
                arrays = {name: archive[name] for name in wanted}
        except Exception as error:  # zipfile and NumPy raise a dozen kinds on a damaged file
            raise ValueError(f"{path} is damaged, or is no .npz of numbers: {error}") from error
    try:
        return _from_ours(arrays) if _MARK in arrays else _from_plain(arrays, names)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: {'it lacks ' * isinstance(error, KeyError)}{error}") from error


def _from_plain(arrays: dict[str, Any], names: list[str]) -> TabularMDP:
    arguments = {name.lower(): array for name, array in arrays.items()}
    if not {"p", "r"} <= set(arguments) or len(arguments) < len(arrays):
        raise ValueError(f"a model needs one array named p and one named r, but it has {names}")
    return TabularMDP.from_arrays(**arguments)


def _from_ours(arrays: dict[str, Any]) -> TabularMDP:
    if (version := int(arrays[_MARK])) > VERSION:
        raise ValueError(
            f"it has format version {version}, but this loco_gym reads only up to {VERSION}: "
            "upgrade loco_gym"
        )
    offsets, terminal = arrays["offsets"], arrays["terminal"].astype(np.bool_)
    shape = len(offsets) - 1, len(terminal)
    labels = {"keys": terminal.shape, "counts": (len(terminal), shape[0] // max(1, shape[1]))}
    for name, expected in labels.items():
        if name in arrays and (
            arrays[name].shape != expected or arrays[name].dtype.kind not in "iu"
        ):
            raise ValueError(f"{name} must be integers of shape {expected}")
    chances, rewards = (
        sparse.csr_array((arrays[name], arrays["successors"], offsets), shape)
        for name in ("chances", "rewards")
    )
    return TabularMDP.build(
        chances,
        lambda rows, successors: np.asarray(rewards[rows, successors], np.float64),
        arrays["initial"],
        terminal,
        arrays.get("keys"),
        arrays.get("counts"),
        origin=Origin(str(arrays["states"]), int(arrays["layout"])),
    )
