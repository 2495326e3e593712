"""Save agents, explorers and runs, in a versioned format that holds no code."""

from loco_gym.checkpoints.archive import CheckpointError
from loco_gym.checkpoints.runs import Checkpoint, load, save

__all__ = ["Checkpoint", "CheckpointError", "load", "save"]
