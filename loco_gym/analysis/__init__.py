"""The hardness report: how hard an environment is, where, and why."""

from loco_gym.analysis.findings import Kind, Measure
from loco_gym.analysis.report import Report
from loco_gym.analysis.survey import analyze

__all__ = ["Kind", "Measure", "Report", "analyze"]
