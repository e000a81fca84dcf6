"""Jobs on traces and programs, beside decompressing the trace or running the program."""

import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from . import inputs
from .job import Call, Case, Job, fixed, run, shell

WRITES = (2_000, 100_000, inputs.MOST_WRITES)
_SQL = """create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit {})
select i, printf('%x', i * 2654435761 % 4294967296) as name, i * 7919 % 1000 as kind from n;
create index by_name on t(name); select kind, max(name) from t group by kind order by 2 limit 0;"""


def on_traces(name: str, command: str, count: int, is_batch: bool = False, **options: Any) -> Job:
    def case(writes: int) -> Case:
        paths = inputs.traces(writes)[:count]
        given = paths[0] if count == 1 else paths
        return Case(Call(command, given, **options), partial(run, ["zstd", "-dc", *paths]))

    unit = "writes" if count == 1 else f"writes, {count} traces"
    return Job(name, unit, WRITES, case, "`zstd -dc`", is_batch=is_batch)


def on_program(command: str, name: str, unit: str, program: Callable[[int], list[str]]) -> Job:
    def case(size: int) -> Case:
        options = {"output": "out.nvt.zst"} if command == "record" else {}
        return Case(Call(command, program=program(size), **options), partial(run, program(size)))

    return Job(f"`{command}` of {name}", unit, (1_000, 30_000, 300_000), case, "the program")


def gzip(lines: int) -> list[str]:
    return ["gzip", "-kf", inputs.text(lines)]


def sqlite(rows: int) -> list[str]:
    return ["sqlite3", ":memory:", _SQL.format(rows)]


def convert(writes: int) -> Case:
    path = inputs.trace("zstd", writes)
    floor = shell(f"zstd -dc {path} | zstd -qf -o floor.zst")
    return Case(Call("trace convert", path, "out.nvt.zst"), floor)


def synth(requests: int) -> Case:
    Call("trace synth", "zipf", output="synth.nvt", requests=requests)()
    call = Call("trace synth", "zipf", output="out.nvt.zst", requests=requests)
    return Case(call, partial(run, ["zstd", "-qf", "synth.nvt"]))


def compare(writes: int) -> Case:
    paths = inputs.traces(writes)
    call = Call("classify compare", paths, epoch=min(writes // 10, 10_000))
    return Case(call, partial(run, ["zstd", "-dc", *paths]))


def sweep(points: int) -> Case:
    path = inputs.trace("tsort", WRITES[0])
    plan = f'command = "replay"\noptions.traces = "{path}"\ngrid.seed = {{from = 1, to = {points}}}'
    Path("plan.toml").write_text(plan)
    one = shlex.join(Call("replay", path).words())
    each = shell(f"seq {points} | xargs -n 1 -P $(nproc) {one} --seed")
    forget = partial(shutil.rmtree, "study", ignore_errors=True)
    return Case(Call("sweep", "plan.toml", output="study"), each, reset=forget)


JOBS = [
    Job("`--help`", "", (1,), lambda _: Case(["nonvol", "--help"])),
    fixed(Call("demo"), is_batch=True),
    on_program("record", "gzip", "lines", gzip),
    on_program("record", "sqlite3", "rows", sqlite),
    on_program("profile", "sqlite3", "rows", sqlite),
    on_traces("`trace info`", "trace info", 1),
    Job("`trace convert`", "writes", WRITES, convert, "`zstd` both ways"),
    Job("`trace synth`", "requests", WRITES, synth, "`zstd` of its text"),
    on_traces("`replay`, `dcw` and `fnw32`", "replay", 1, scheme="dcw,fnw32"),
    on_traces("`replay --timing`, `fnw32`", "replay", 1, scheme="fnw32", timing=True),
    on_traces("`replay`, `syndrome`", "replay", 1, scheme="syndrome"),
    on_traces("`replay`, all 14 schemes", "replay", 1, is_batch=True),
    on_traces("`lifetime`, `start-gap`", "lifetime", 1, leveller="start-gap"),
    on_traces("`lifetime`, `syndrome`", "lifetime", 1, scheme="syndrome", spare_cells=99),
    on_traces("`lifetime`, the line-up", "lifetime", 1, is_batch=True),
    on_traces("`classify predict`", "classify predict", 1),
    on_traces("`classify train`", "classify train", 3, True, output="out.json", epoch=500),
    Job("`classify compare`", "writes, 3 traces", WRITES, compare, "`zstd -dc`", is_batch=True),
    on_traces("`syndrome train`", "syndrome train", 3, True, output="out.json"),
    Job("`sweep` of `replay`", "points", (2, 30, 300), sweep, "`xargs -P`", True, is_batch=True),
    fixed(Call("iomt list")),
    fixed(Call("iomt run", "all")),
    fixed(Call("iomt record", output="iomt", limit=20_000), is_batch=True),
    fixed(Call("iomt profile", "lzw", duration=0.5)),
    fixed(Call("reproduce", "wheal")),
]
