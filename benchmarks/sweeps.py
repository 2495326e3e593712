"""Time a sweep of many seeds on two cores against one."""

from timing import print_row, race

import loco_gym as lg

TARGET = 1.7


def sweep(workers):
    table = lg.compare(
        "maze,size=21,slip=0.1", explorers="memory-loco", seeds=40, steps=500_000, workers=workers
    )
    return table[["first_reward", "solved", "final_return", "mean_epsilon"]].to_numpy()


def sweeps():
    print()
    print_row("Work", "ms", "Peer", "ms", "Ratio", "Target")
    print_row(*["---"] * 6)
    yield race("40 seeds, two workers", lambda: sweep(2), "One worker", lambda: sweep(1), TARGET, 3)
