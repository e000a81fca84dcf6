"""The package as a guest in a Python process: signals, threads and forks."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import nonvol

# Each would run for many minutes.
ENDLESS = {
    "writing": lambda: nonvol.trace_synth("uniform", "out.nvt", requests=10**9, no_data=True),
    "training": lambda: nonvol.bandit_train(episodes=10**5, seeds=64, output="out.json"),
    "wearing out": lambda: nonvol.lifetime(
        "zipf.nvt", scheme="dcw", leveller="start-gap", exact=True, endurance=1e7, report="out.html"
    ),
    "profiling": lambda: nonvol.profile(
        ["sh", "-c", "trap '' INT; exec sleep 600"], output="out.csv"
    ),
    "sweeping": lambda: nonvol.sweep(
        {"command": "bandit train", "grid": {"episodes": [10**5], "seeds": [63, 64, 65]}}, "out"
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="profiling needs Linux")
@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_ends_the_work_and_leaves_no_file(folder, trace, work):
    # The timer's thread can run only if the GIL is released.
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        try:
            ENDLESS[work]()
        finally:
            timer.cancel()
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.05
    assert [path for path in folder.rglob("*") if path.is_file()] == [trace]
    assert nonvol.trace_info(trace).has_data


def parallel_work(seed):
    product = nonvol.Crossbar(np.eye(64), seed=seed).matmul(np.ones((300, 64)))
    return nonvol.bandit_train(episodes=2, seeds=2, seed=seed), product.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_works_after_its_parent_has():
    expected = [parallel_work(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(parallel_work, range(2)).get(timeout=120) == expected
