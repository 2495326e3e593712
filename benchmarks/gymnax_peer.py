"""Step 1,024 of gymnax's FourRooms in one compiled scan, once for each line of input.

gymnax needs an older Gymnasium, so `run.py` starts this in a virtual environment of its own.
"""

import sys

import gymnax
import jax
import numpy as np

copies, steps = map(int, sys.argv[1:])
env, settings = gymnax.make("FourRooms-misc")
actions = jax.numpy.asarray(np.random.default_rng(0).integers(4, size=(steps, copies)))


@jax.jit
def roll_out(key):
    def step(carry, action):
        key, states = carry
        key, fresh = jax.random.split(key)
        outcome = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(fresh, copies), states, action, settings
        )
        return (key, outcome[1]), (outcome[0], outcome[2])

    _, states = jax.vmap(env.reset, (0, None))(jax.random.split(key, copies), settings)
    return jax.lax.scan(step, (key, states), actions)[1]


for _ in sys.stdin:
    jax.block_until_ready(roll_out(jax.random.key(0)))
    print("done", flush=True)
