"""Jobs on bandits, beside markovianbandit, the reading of their files and plain arithmetic."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nonvol

from . import inputs
from .job import Call, Case, Job, fixed

ARMS = (100, 100_000, 1_000_000)
ITEMS = (100, 10_000, 100_000)
THETA = "9:0.15,6.5:0.35,8:0.55,4:0.9"
#: The arms of a stack that the peer solves, one after another.
PEER_ARMS = 1_000


def markovianbandit(*arm: Any) -> object:
    from markovianbandit import restless_bandit_from_P0P1_R0R1

    return restless_bandit_from_P0P1_R0R1(*arm).whittle_indices(discount=0.95)


def indices(count: int, states: int) -> Case:
    stack = inputs.arms(count, states)
    some = list(zip(*stack, strict=True))[:PEER_ARMS]
    markovianbandit(*some[0])  # It compiles its loops at the first call.
    p0, p1, r0, r1 = stack
    ours = partial(nonvol.whittle_indices, p0, p1, r0, r1, 0.95)
    return Case(ours, lambda: [markovianbandit(*arm) for arm in some], len(some) / count)


def index(states: int) -> Case:
    def peer() -> None:
        arm = json.loads(Path(inputs.arm(states)).read_text())
        markovianbandit(*(np.array(arm[key]) for key in ("P0", "P1", "R0", "R1")))

    return Case(Call("bandit index", inputs.arm(states)), peer)


def fit(count: int, **options: bool) -> Case:
    log = inputs.events(count) if options else inputs.log(count)
    return Case(Call("bandit fit", log, output="out.json", **options), partial(pd.read_csv, log))


def plan(kind: str, count: int) -> Case:
    files = [inputs.model(kind, count), *([inputs.today(count)] if kind == "states" else [])]
    call = Call("bandit plan", *files, select=count // 50)
    return Case(call, lambda: json.loads(Path(files[0]).read_text()))


def simulate(arms: int) -> Case:
    options = {"problem": "deadline", "arms": arms, "select": arms // 4, "steps": 300}
    call = Call("bandit simulate", policy="whittle,myopic", episodes=16, **options)
    draw = np.random.default_rng().random
    return Case(call, lambda: [draw((300, arms)).size for _ in range(2 * 16)])


def replay(count: int) -> Case:
    log = inputs.cars(count)
    floor = partial(pd.read_csv, log, parse_dates=["arrival", "departure"])
    return Case(Call("bandit replay", log, select=10), floor)


def train(seeds: int, **options: str) -> Case:
    call = Call("bandit train", seeds=seeds, **options)
    x, weights = inputs.normal(1_000, 53), inputs.normal(53, 53)
    return Case(call, partial(np.matmul, x, weights), len(x) / sum(it["mvms"] for it in call()))


PEER, TABLE, PRODUCTS = "markovianbandit", "`pandas.read_csv`", "as many 53² products"
JOBS = [
    Job("`whittle_indices`, 2 states", "arms", ITEMS, partial(indices, states=2), PEER, True),
    Job("`whittle_indices`, one arm", "states", (10, 100, 1_000), partial(indices, 1), PEER, True),
    Job("`bandit index`", "states", (10, 316, 1_000), index, PEER, True),
    Job("`bandit fit`, 20 rows each", "arms", ARMS, fit, TABLE, is_batch=True),
    Job("`bandit plan`", "arms", ARMS, partial(plan, "states"), "`json.loads`", is_batch=True),
    Job("`bandit fit --events`", "arms", ITEMS, partial(fit, events=True), TABLE, is_batch=True),
    Job("`bandit plan`, events", "arms", ITEMS, partial(plan, "events"), "`json.loads`"),
    Job("`bandit simulate`", "arms", (4, 1_000, 10_000), simulate, "its draws", is_batch=True),
    Job("`bandit replay`", "cars", (200, 20_000, 200_000), replay, TABLE),
    Job(
        "`bandit train`, `tuned`",
        "seeds",
        (1, 32, 320),
        partial(train, theta=THETA),
        PRODUCTS,
        is_batch=True,
    ),
    Job(
        "`bandit train`, `general`",
        "seeds",
        (1, 10),
        partial(train, problem="wireless", channels="0.6,0.2"),
        PRODUCTS,
        is_batch=True,
    ),
    fixed(Call("reproduce", "recommender")),
]
