import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster

import critscale
from critscale import CritscaleError
from critscale.study import workers

SETTINGS = {"system": "square", "error": 1e-3, "seed": 5}


@pytest.fixture(scope="module")
def cluster():
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", protocol="tcp", **quiet) as local:
        yield local


def test_dask_gives_the_threaded_result_even_if_a_worker_dies_and_refuses_another_version(cluster, tmp_path):
    def set_version(version):
        import critscale.version

        critscale.version.__version__ = version

    def kill_one(share, state):
        if state.startswith("Tc") and not killed:
            worker = next(iter(cluster.workers.values()))
            killed.append(worker.pid)
            os.kill(worker.pid, signal.SIGKILL)

    killed = []
    remote = critscale.find_tc(**SETTINGS, scheduler=cluster.scheduler_address, run=tmp_path, progress=kill_one)
    assert killed
    assert remote.tc == critscale.find_tc(**SETTINGS).tc
    with Client(cluster) as client:
        client.run(set_version, "0.0.1")
    with pytest.raises(CritscaleError, match=r"version 0\.0\.1"):
        critscale.find_tc(**SETTINGS, scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:  # bound, so that the port is ours, but not listening
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(CritscaleError, match="No Dask scheduler answers"):
            critscale.find_tc(**SETTINGS, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
