"""Do jobs in this process, in a pool of processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import connection
from typing import Any, TypeAlias

from loco_gym.sweeps.run import Job, Outcome, execute, failure

Report: TypeAlias = Callable[[str, Outcome], None]
Backend: TypeAlias = Callable[[dict[str, Job], Report], None]
"""Does jobs, and reports each under its key as it ends."""

_DIED = "the worker died, as when it crashes or runs out of memory"


@contextmanager
def backend(workers: int | None, scheduler: Any) -> Iterator[Backend]:
    """Yield the way to do jobs. A client that is opened here is closed again."""
    if scheduler is None:
        yield partial(_locally, workers or _cores())
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("this needs loco_gym's `dask` extra: pip install distributed") from error
    if not isinstance(scheduler, str | Client):
        raise TypeError(f"scheduler must be an address or a Dask Client, got {scheduler!r}")
    with ExitStack() as opened:
        if isinstance(scheduler, str):
            scheduler = opened.enter_context(Client(scheduler, set_as_default=False))
        yield partial(_on_dask, scheduler)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _locally(workers: int, jobs: dict[str, Job], report: Report) -> None:
    if workers == 1:
        for key, job in jobs.items():
            report(key, execute(job.pack()))
        return
    waiting = deque(jobs.items())
    while waiting:
        # A death breaks the whole pool. Only trying each lost job alone shows whose it was.
        for key in _until_broken(min(workers, len(waiting)), waiting, report):
            if _until_broken(1, deque([(key, jobs[key])]), report):
                report(key, {"error": _DIED})


def _until_broken(workers: int, waiting: deque[tuple[str, Job]], report: Report) -> list[str]:
    """Work through `waiting`, and return the keys of the jobs lost if a worker died."""
    running: dict[Future[Outcome], str] = {}
    lost: list[str] = []
    with _pool(workers) as pool:
        while running or (waiting and not lost):
            while waiting and not lost and len(running) < 2 * workers:
                key, job = waiting.popleft()
                try:
                    running[pool.submit(execute, job.pack())] = key
                except BrokenProcessPool:
                    lost.append(key)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    lost.append(key)
                else:
                    report(key, future.result())
    return lost


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # A forked worker has nothing to import, and needs no `if __name__ == "__main__"`.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    reader, writer = context.Pipe(duplex=False)
    with reader, writer, ProcessPoolExecutor(workers, context, _start_worker, (reader,)) as pool:
        try:
            yield pool
        except BaseException:
            writer.send_bytes(b"stop")  # or Ctrl-C would wait for the runs under way
            raise


def _start_worker(stop: Any) -> None:
    def leave_with_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        connection.wait([parent.sentinel, stop])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # a progress bar's may be locked
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _on_dask(client: Any, jobs: dict[str, Job], report: Report) -> None:
    from distributed import as_completed

    waiting = deque(jobs.items())
    keys: dict[Any, str] = {}
    running = as_completed(loop=client.loop)
    window = max(256, 4 * sum(client.nthreads().values()))
    try:
        while waiting or keys:
            while waiting and len(keys) < window:
                key, job = waiting.popleft()
                future = client.submit(execute, job.pack(), pure=False)
                keys[future] = key
                running.add(future)
            future = next(running)
            try:
                outcome = future.result()
            except Exception as error:  # Dask gives up on a job that keeps killing workers
                outcome = failure(error)
            report(keys.pop(future), outcome)
    finally:
        if keys:
            client.cancel(list(keys))
