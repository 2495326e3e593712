"""The experiments of the LOCO paper (Diaz, Paull and Castro), and two controls that it lacks."""

from loco_gym.experiments.loco.claims import Claim
from loco_gym.experiments.loco.reproduce import reproduce_loco

__all__ = ["Claim", "reproduce_loco"]
