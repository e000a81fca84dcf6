"""Times one job at each of its sizes."""

import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .job import Call, Case, Job, Work, run

#: Work is repeated for this many seconds, and its least time counts.
PATIENCE = 0.6
#: A command that takes longer than this is not run again from Python.
LONG = 5.0
#: The threads of NumPy and PyTorch spin on after their work, which would slow what follows.
REST = 0.15


@dataclass
class Timing:
    """Seconds for each size, and `None` where there is nothing to time."""

    command: list[float | None] = field(default_factory=list)
    python: list[float | None] = field(default_factory=list)
    yardstick: list[float | None] = field(default_factory=list)
    #: At the largest size, the command's time on one core over that on all, and its peak memory.
    speed_up: float | None = None
    peak_mib: float | None = None


def least(case: Case, work: Work) -> float:
    time.sleep(REST)
    times: list[float] = []
    while sum(times) < PATIENCE and len(times) < 1000:
        case.reset()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(job: Job) -> Timing:
    timing = Timing()
    for size in job.sizes:
        case, command, python = job.case(size), None, None
        words = case.work.words() if isinstance(case.work, Call) else case.work
        if isinstance(words, list):
            # A child of Python counts Python's memory as its own; one of GNU time does not.
            command = least(case, partial(run, ["time", "-f", "%M", "-o", "peak", *words]))
            timing.peak_mib = int(Path("peak").read_text()) / 1024
            if command < PATIENCE / 10:
                command = least(case, partial(run, words))
            if job.is_batch and size == job.sizes[-1]:
                timing.speed_up = (
                    least(case, partial(run, ["taskset", "-c", "0", *words])) / command
                )
        if callable(case.work) and (command or 0) < LONG:
            python = least(case, case.work)
        timing.command.append(command)
        timing.python.append(python)
        timing.yardstick.append(
            least(case, case.yardstick) / case.share if case.yardstick else None
        )
    return timing
