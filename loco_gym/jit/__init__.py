"""Everything that knows about numba. The rest of the package writes plain Python."""

from loco_gym.jit.binding import bind
from loco_gym.jit.chunks import chunk_sizes
from loco_gym.jit.classes import compilable, is_compilable, pack
from loco_gym.jit.functions import kernel, uncompiled, unsigned

__all__ = [
    "bind",
    "chunk_sizes",
    "compilable",
    "is_compilable",
    "kernel",
    "pack",
    "uncompiled",
    "unsigned",
]
