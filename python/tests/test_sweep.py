import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import nonvol

PLAN = """command = "bandit train"
options = { episodes = 20, seeds = 2 }
[grid]
noise = [0.1, 1]
seed = { from = 0, to = 22, step = 2 }
"""
POINTS = 24


@pytest.fixture(scope="module")
def client():
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=quiet
    )
    with cluster, Client(cluster) as client:
        yield client


def stored(folder):
    return len(list(folder.glob("points/*.json")))


def wait_for(folder, points):
    deadline = time.monotonic() + 120
    while stored(folder) < points:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_results_are_the_same_on_any_threads_on_dask_and_after_kills(folder, client):
    (folder / "plan.toml").write_text(PLAN)
    one = nonvol.sweep("plan.toml", "one", threads=1)
    assert len(one) == 2 * POINTS and len({it["tdr"] for it in one}) > 4
    assert nonvol.sweep("plan.toml", "all") == one

    workers = client.run(os.getpid)
    with ThreadPoolExecutor() as pool:
        on_dask = pool.submit(nonvol.sweep, "plan.toml", client=client)
        wait_for(folder / "plan.sweep", POINTS // 2)
        os.kill(min(workers.values()), signal.SIGKILL)
        assert stored(folder / "plan.sweep") < POINTS
        assert on_dask.result(timeout=120) == one

    line = [sys.executable, "-m", "nonvol", "sweep", "plan.toml", "-o", "killed", "--threads=2"]
    with subprocess.Popen(line) as process:
        wait_for(folder / "killed", 4)
        process.kill()
    done = stored(folder / "killed")
    resumed = nonvol.sweep("plan.toml", "killed", client=client)
    assert resumed == one and resumed.reused == done < POINTS


def test_a_failing_point_on_dask_is_reported_as_it_is_here(trace, client):
    plan = {"command": "trace_info", "grid": {"trace": ["absent.nvt", trace.name]}}
    with pytest.warns(RuntimeWarning, match="1 of 2 points failed; point 0: absent.nvt"):
        here, there = nonvol.sweep(plan, "here"), nonvol.sweep(plan, "there", client=client)
    assert here.json == there.json and [it["trace"] for it in there] == [trace.name]


def test_a_mapping_keeps_the_order_of_its_grid_and_is_checked():
    grid = {"select": range(1, 3), "policy": ["myopic", "round-robin"]}
    results = nonvol.sweep({"grid": grid, "command": "bandit simulate"}, "out")
    assert [it["select"] for it in results] == [1, 1, 2, 2]
    with pytest.raises(ValueError, match="the plan: `demo` has no option `select`"):
        nonvol.sweep({"command": "demo", "grid": grid}, "out")
