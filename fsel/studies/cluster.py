"""Whole runs on a Dask cluster. Needs the `cluster` extra."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from threading import Event
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from fsel.errors import FselError, explain
from fsel.studies.records import Record, perform
from fsel.studies.workers import CRASHED, POLL_SECONDS, Order, Outcomes
from fsel.tables.dataset import Dataset

CONNECT_SECONDS = 10


class _Tables(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins later or restarts."""

    def __init__(self, tables: Mapping[str, Dataset]) -> None:
        self.tables, self.version = tables, version("fsel")


def _perform(study: str, order: Order) -> Record:
    sent: Any = get_worker().plugins[study]
    if sent.version != version("fsel"):
        return Record(f"A worker has fsel {version('fsel')}, not {sent.version}. Install the same version everywhere.")
    return perform(sent.tables[order.dataset], order.config)


def on_cluster(
    tables: Mapping[str, Dataset],
    orders: Sequence[Order],
    stop: Event,
    address: str,
    study: str,
    count_workers: Callable[[int], None],
) -> Outcomes:
    """Each order's key and record, as they finish. The name `study` must be this study's alone."""
    for name in ("distributed", "distributed.client"):  # they log what is mended or reported below
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise FselError(f"No Dask scheduler answers at {address}. Check the address.", "scheduler") from None
    try:
        client.register_plugin(_Tables(tables), name=study)
        keys = {client.submit(_perform, study, order, pure=False): order.key for order in orders}
        finished = as_completed(keys, loop=client.loop)
        while keys and not stop.wait(POLL_SECONDS):
            for future in finished.next_batch(block=False):
                yield keys.pop(future), _outcome(future)
            count_workers(len(client.nthreads()))
    except ImportError as error:
        raise FselError(f"The cluster lacks {error.name}. Install fsel[cluster] on every machine.") from None
    except Exception as error:
        raise FselError(f"The cluster failed ({explain(error)}). Run the same command again to go on.") from None
    finally:
        with suppress(Exception):  # the scheduler may be gone
            if client.status == "running":
                client.unregister_worker_plugin(study)
        client.close()


def _outcome(future: Any) -> Record:
    try:
        return future.result()
    except KilledWorker:  # Dask has tried it on several workers by now
        return Record(CRASHED)
