"""Inputs that nothing was tuned on. Each is made from a seed, once, in the current folder."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import nonvol

#: The writes in a whole recording, of which the smaller traces are cuts.
MOST_WRITES = 1_000_000
_PAIRS = "import re, sys; print(len(set(re.findall(r'(\\w+) (\\w+)', open(sys.argv[1]).read()))))"


def stored(ending: str) -> Callable[[Callable[..., object]], Callable[..., str]]:
    """Turns a function that writes a path into one that names the file, and makes it if need be."""

    def decorate(write: Callable[..., object]) -> Callable[..., str]:
        @wraps(write)
        def path(*keys: object) -> str:
            name = "-".join(map(str, [write.__name__, *keys])) + ending
            if not Path(name).exists():
                write(f"unfinished-{name}", *keys)
                Path(f"unfinished-{name}").rename(name)
            return name

        return path

    return decorate


@stored(".txt")
def text(path: str, lines: int) -> None:
    """Two made-up words on each line, in order, so that `tsort` finds no loop."""
    words = np.sort((np.random.default_rng(1).pareto(0.3, (lines, 2)) * 50 % 1e9).astype(int))
    Path(path).write_text("".join(f"w{a:x} w{b + 1:x}\n" for a, b in words))


@stored(".nvt.zst")
def trace(path: str, name: str, writes: int) -> None:
    if writes < MOST_WRITES:
        nonvol.trace_convert(trace(name, MOST_WRITES), path, limit=writes)
        return
    words = text(2_000_000)
    program = {
        "zstd": ["zstd", "-qf", "-7", "--single-thread", words, "-o", "/dev/null"],
        "tsort": ["tsort", words],
        "python": [sys.executable, "-c", _PAIRS, words],
    }[name]
    quiet = ["sh", "-c", 'exec "$@" >/dev/null', "sh"]
    nonvol.record(output=path, program=[*quiet, *program], skip=150_000, limit=writes, stop=True)


def traces(writes: int) -> list[str]:
    return [trace(name, writes) for name in ("zstd", "tsort", "python")]


def normal(rows: int, columns: int) -> NDArray[np.float32]:
    return np.random.default_rng([rows, columns]).standard_normal((rows, columns), np.float32)


@stored(".npy")
def matrix(path: str, rows: int, columns: int) -> None:
    np.save(path, normal(rows, columns))


def wired(side: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Conductances in siemens, and a voltage for each row."""
    rng = np.random.default_rng(2)
    return rng.uniform(1e-6, 30e-6, (side, side)), rng.uniform(0, 0.2, side)


@stored(".json")
def circuit(path: str, side: int) -> None:
    conductances, volts = wired(side)
    case = {"conductance_s": conductances.tolist(), "voltage_v": volts.tolist(), "wire_ohm": 1.5}
    Path(path).write_text(json.dumps(case))


@stored(".csv")
def pulses(path: str, readings: int) -> None:
    """Cells that saturate over 50 set pulses, and then over 50 reset pulses."""
    rng, cells = np.random.default_rng(3), readings // 100
    held = [np.full(cells, 3.0)]
    for pulse in range(1, 100):
        step = ((40 if pulse < 50 else 2) - held[-1]) * rng.normal(0.06, 0.02, cells)
        held.append(held[-1] + step)
    cell, pulse_number = np.divmod(np.arange(readings), 100)
    seen = np.transpose(held).ravel() + rng.normal(0, 0.1, readings)
    table = pd.DataFrame({"cell": cell, "pulse": pulse_number, "conductance_us": seen.round(3)})
    table.to_csv(path, index=False)


def arms(count: int, states: int) -> list[NDArray[np.float64]]:
    """P0, P1, R0 and R1 of a stack of dense arms."""
    rng = np.random.default_rng(4)
    moves = rng.dirichlet(np.ones(states), (2, count, states))
    return [*moves, *rng.random((2, count, states))]


@stored(".json")
def arm(path: str, states: int) -> None:
    keys = zip(["P0", "P1", "R0", "R1"], arms(1, states), strict=True)
    Path(path).write_text(json.dumps({"discount": 0.95} | {k: it[0].tolist() for k, it in keys}))


@stored(".csv")
def log(path: str, count: int) -> None:
    """Twenty days of varied two-state arms."""
    rng = np.random.default_rng(5)
    rest = rng.beta([2, 6], [7, 2], (count, 2))
    chances = np.stack([rest, rest + rng.beta(1, 3, (count, 1)) * (1 - rest)])
    names, state = [f"p{name}" for name in rng.permutation(count)], rng.integers(0, 2, count)
    with open(path, "w") as file:
        file.write("arm,time,state,action\n")
        for day in range(1, 21):
            action = rng.binomial(1, 0.25, count)
            ends = [f",2026-05-{day:02},{s},{a}\n" for s in (0, 1) for a in (0, 1)]
            codes = (2 * state + action).tolist()
            file.write(
                "".join([name + ends[code] for name, code in zip(names, codes, strict=True)])
            )
            state = rng.binomial(1, chances[action, np.arange(count), state])


@stored(".csv")
def today(path: str, count: int) -> None:
    states = np.random.default_rng(6).integers(0, 2, count)
    Path(path).write_text("arm,state\n" + "".join(f"p{a},{s}\n" for a, s in enumerate(states)))


@stored(".csv")
def events(path: str, count: int) -> None:
    """Twenty showings of each item, whose chance of a click recovers with the wait."""
    rng = np.random.default_rng(7)
    waits = rng.geometric(0.25, (count, 20))
    clicks = rng.binomial(1, rng.beta(3, 4, (count, 1)) * -np.expm1(-0.3 * waits))
    columns = {"arm": np.arange(count).repeat(20), "time": waits.cumsum(1), "result": clicks}
    pd.DataFrame({key: it.ravel() for key, it in columns.items()}).to_csv(path, index=False)


@stored(".json")
def model(path: str, kind: str, count: int) -> None:
    is_events = kind == "events"
    nonvol.bandit_fit(events(count) if is_events else log(count), path, events=is_events)


@stored(".csv")
def cars(path: str, count: int) -> None:
    """A car a day at each of 50 stations."""
    rng = np.random.default_rng(8)
    day, station = np.divmod(np.arange(count), 50)
    arrival = pd.Timestamp("2026-01-01") + pd.to_timedelta(
        day * 24 + rng.integers(6, 12, count), "h"
    )
    departure = arrival + pd.to_timedelta(rng.integers(2, 11, count), "h")
    energy = rng.gamma(3, 4, count).round(2)
    columns = {"station": station, "arrival": arrival, "departure": departure, "energy": energy}
    pd.DataFrame(columns).to_csv(path, index=False)
