"""Run statisticalrl's UCRL2 on its RiverSwim, once for each line of input.

It needs an older NumPy, so `run.py` starts this in a virtual environment of its own.
"""

import sys

from statisticalrl_environments.MDPs_discrete.envs.RiverSwim import RiverSwim
from statisticalrl_learners.MDPs_discrete.UCRL2 import UCRL2

for _ in sys.stdin:
    env, agent = RiverSwim(6), UCRL2(6, 2, 0.05)
    state, _ = env.reset()
    agent.reset(state)
    for _ in range(int(sys.argv[1])):
        action = agent.play(state)
        next_state, reward, *_ = env.step(action)
        agent.update(state, action, reward, next_state)
        state = next_state
    print("done", flush=True)
