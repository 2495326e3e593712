"""Tell from the call stack whether a framework is resetting an environment.

SB3 and Tianshou store the action that they proposed, and give a wrapper no other sign of who they
are. Watching for reads of `info` would cost time at every step, and both copy all of it anyway.
"""

import inspect
import sys
from enum import Enum, auto


class Caller(Enum):
    """A framework's loop that a wrapper must not explore in unawares."""

    SB3_UNWRAPPED_MODEL = auto()
    SB3_EVALUATION = auto()
    TIANSHOU_COLLECTOR = auto()
    SUBPROCESS = auto()  # what runs in the parent cannot be seen


_CALLERS = {
    ("stable_baselines3.common.base_class", "_setup_learn"): Caller.SB3_UNWRAPPED_MODEL,
    ("stable_baselines3.common.evaluation", "evaluate_policy"): Caller.SB3_EVALUATION,
    ("stable_baselines3.common.vec_env.subproc_vec_env", "_worker"): Caller.SUBPROCESS,
    ("tianshou.data.collector", "collect"): Caller.TIANSHOU_COLLECTOR,
    ("tianshou.env.worker.subproc", "_worker"): Caller.SUBPROCESS,
}
_FUNCTIONS = {function for _, function in _CALLERS}


def find_caller() -> Caller | None:
    """Return the nearest such loop among the callers."""
    if "stable_baselines3" not in sys.modules and "tianshou" not in sys.modules:
        return None
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if (function := frame.f_code.co_name) in _FUNCTIONS:
            caller = _CALLERS.get((frame.f_globals.get("__name__", ""), function))
            if caller is Caller.SB3_UNWRAPPED_MODEL:  # `sb3.wrap` sets this, and `load` restores it
                return None if "_init_callback" in vars(frame.f_locals["self"]) else caller
            if caller is not None:
                return caller
    return None
