"""Runs the jobs whose names hold one of the given words, or all, and prints Markdown tables."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from . import compute, memory, planning
from .job import Job
from .timing import Timing, measure

AREAS = {"Memory": memory.JOBS, "Compute": compute.JOBS, "Planning": planning.JOBS}
HEADER = ["job", "sizes", "time", "Python", "beside", "ratio", "cores", "MiB"]


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 2 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def count(size: int) -> str:
    unit, scale = ("M", 10**6) if size >= 10**6 else ("k", 1000) if size >= 10**4 else ("", 1)
    return f"{size // scale:,}{unit}"


def ratios(above: Iterable[float | None], below: Iterable[float | None]) -> str:
    each = [a / b if a and b else None for a, b in zip(above, below, strict=True)]
    return " / ".join(map(figure, each)) if any(each) else ""


def row(job: Job, timing: Timing) -> list[str]:
    ours = [a or b or 0.0 for a, b in zip(timing.command, timing.python, strict=True)]
    lead, lag = ratios(timing.yardstick, ours), ratios(ours, timing.yardstick)
    return [
        job.name,
        f"{' / '.join(map(count, job.sizes))} {job.unit}" if job.unit else "",
        " / ".join(map(duration, ours)),
        ratios(timing.python, timing.command),
        job.beside,
        f"**{lead}**" if job.is_peer else lag,
        figure(timing.speed_up) if timing.speed_up else "",
        f"{timing.peak_mib:,.0f}" if timing.peak_mib else "",
    ]


def show(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(words: list[str]) -> None:
    folder = Path("target/benchmarks/inputs")
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for area, jobs in AREAS.items():
        if chosen := [job for job in jobs if any(word in job.name for word in words or [""])]:
            print(f"\n## {area}\n")
            show(HEADER)
            show("---" for _ in HEADER)
        for job in chosen:
            show(row(job, measure(job)))


main(sys.argv[1:])
