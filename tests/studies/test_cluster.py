"""Against a real scheduler and real worker processes, on loopback."""

import logging
import os
import signal
import socket
import time

import pandas as pd
import pytest

import fsel
from fsel.runs.jobs import Jobs
from fsel.studies.design import Design
from fsel.studies.grid import Study
from fsel.studies.job import StudyJob

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def study(planted):
    design = Design(seeds=2, settings={"max_evaluations": 80}, vary={"initializer": ["igr", "random"]})
    return Study({"a": fsel.load(planted(0)), "b": fsel.load(planted(1))}, design)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    where = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path_factory.mktemp("dask"))}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **where, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_results_equal_the_local_ones_though_a_worker_is_killed(study, client, carry_out, untimed, tmp_path):
    gate = tmp_path / "gate"

    def hang_in_the_first_run():
        from fsel.studies import cluster

        cluster.perform = lambda *_: (gate.touch(), time.sleep(900))
        return os.getpid()

    victim = next(iter(client.nthreads()))
    pid = client.run(hang_in_the_first_run, workers=[victim])[victim]
    job = StudyJob(study, tmp_path / "cluster", scheduler=client.scheduler.address)
    Jobs().submit(job)
    while not gate.exists():
        assert not job.wait(0.05), job.error
    os.kill(pid, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
    assert job.wait(900) and (job.state, job.error) == ("finished", None)

    local = carry_out(study, tmp_path / "local", workers=1).findings
    assert len(local.succeeded) == 8
    pd.testing.assert_frame_equal(untimed(job.findings.results()), untimed(local.results()), check_exact=True)
    assert job.findings.points("front").equals(local.points("front"))
    plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not [name for name in plugins if name.startswith("fsel")]  # the tables are freed


def test_a_scheduler_that_does_not_answer_is_named(study, carry_out, tmp_path, monkeypatch):
    monkeypatch.setattr("fsel.studies.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        job = carry_out(study, tmp_path, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert job.state == "failed" and "No Dask scheduler answers" in job.error
    assert not logging.getLogger("distributed.client").isEnabledFor(logging.WARNING)
