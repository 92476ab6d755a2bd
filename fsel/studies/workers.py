"""Whole runs in local processes."""

import os
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from threading import Event
from typing import Any, NamedTuple

# Unlike the standard library's, these processes do not run the main script again, which may be a dashboard's page.
from joblib.externals.loky import ProcessPoolExecutor

from fsel.runs.config import RunConfig
from fsel.studies.lifeline import attach
from fsel.studies.records import Record, perform
from fsel.tables.dataset import Dataset

POLL_SECONDS = 0.2
IDLE_SECONDS = 20
CRASHED = "Its process died, perhaps for lack of memory. Use fewer workers or a smaller table."
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Order(NamedTuple):
    key: str
    dataset: str
    config: RunConfig


Outcomes = Generator[tuple[str, Record]]


def _worker() -> Any:
    """One process to an executor, so that a crash costs only the run that caused it."""
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=attach, initargs=(os.getpid(),), env=_ONE_THREAD)


def locally(tables: Mapping[str, Dataset], orders: Sequence[Order], stop: Event, workers: int) -> Outcomes:
    """Each order's key and record, as they finish."""
    waiting, idle = deque(orders), [_worker() for _ in range(min(workers, len(orders)))]
    busy: dict[Future, tuple[str, Any]] = {}
    try:
        while (waiting or busy) and not stop.is_set():
            while waiting and idle:
                order, worker = waiting.popleft(), idle.pop()
                busy[worker.submit(perform, tables[order.dataset], order.config)] = order.key, worker
            for future in wait(busy, POLL_SECONDS, FIRST_COMPLETED).done:
                key, worker = busy.pop(future)
                crashed = isinstance(future.exception(), BrokenExecutor)
                idle.append(_worker() if crashed else worker)
                if not (crashed and stop.is_set()):
                    yield key, Record(CRASHED) if crashed else future.result()
    finally:
        for worker in idle:
            worker.shutdown()
        for _, worker in busy.values():
            worker.shutdown(kill_workers=True)
