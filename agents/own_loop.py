"""Your own loop: ask the explorer before each step, so that you learn from what was executed."""

import gymnasium as gym

import loco_gym as lg

env = gym.make("CliffWalking-v1")
agent = lg.QLearning(env, seed=0)
explorer = lg.Explorer(lg.rates.Expeditions(), lg.moves.Frontier(), seed=0).attach(env)

for _ in range(300):
    state, _ = env.reset()
    done = False
    while not done:
        action = explorer.choose(state, agent.act(state)).action
        next_state, reward, terminated, truncated, _ = env.step(action)
        explorer.observe(state, action, reward, next_state, terminated, truncated)
        agent.learn(state, action, reward, next_state, terminated)
        state, done = next_state, terminated or truncated

print("greedy return:", lg.evaluate(env, agent, seed=0).mean_return)
