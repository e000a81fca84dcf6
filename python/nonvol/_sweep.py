"""Sweeps, on this machine or on Dask. Rust expands, stores and collects; Dask only runs points."""

import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._json import encode
from ._results import Results, StrPath

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    plan: StrPath | Mapping[str, Any],
    output: StrPath | None = None,
    *,
    client: "Client | None" = None,
    report: StrPath | None = None,
    threads: int | None = None,
) -> Results:
    """Run any command over a grid of options.

    Each finished point is stored at once, so the same call goes on after an interruption. If
    points fail there is a warning, and `results["failures"]` says why.

    Args:
        plan: A TOML file, or a mapping with the same keys
        output: The folder that keeps the points, and gets results.json, results.csv and
            report.html [default: the plan's path with the ending .sweep]
        client: A Dask client, whose workers run the points. They need the same nonvol, and the
            inputs at the same paths
        report: Also write the page to this path
        threads: Threads to use [default: all cores, or with a client one for each point]
    """
    if isinstance(plan, Mapping):
        if output is None:
            raise TypeError("sweep() needs an output for a plan that is not a file")
        opened = _native.Sweep(encode(plan), False, output, threads)
    else:
        output = output or os.path.splitext(plan)[0] + ".sweep"
        opened = _native.Sweep(plan, True, output, threads)
    if client is not None:
        _run_on(client, opened, threads or 1)
    outcome = opened.finish(report, threads)
    if shortfall := outcome.shortfall():
        warnings.warn(shortfall, RuntimeWarning, stacklevel=2)
    return Results(outcome)


def _run_point(point: str, threads: int) -> tuple[str | None, str]:
    return _native.run_point(point, threads)


def _run_on(client: Any, opened: _native.Sweep, threads: int) -> None:
    from distributed import KilledWorker, as_completed

    pending = dict(opened.pending())
    futures = client.map(_run_point, list(pending.values()), threads=threads, pure=False)
    numbers = dict(zip(futures, pending, strict=True))
    try:
        for future in as_completed(futures, loop=client.loop):
            try:
                verdict = future.result()
            except KilledWorker:
                verdict = None, "each worker that ran it died, perhaps for want of memory"
            opened.keep(numbers.pop(future), verdict)
            future.release()
    finally:
        if numbers:
            client.cancel(list(numbers))
