import inspect
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nonvol

COMMAND = Path(sys.executable).with_name("nonvol")


def typed(line):
    return subprocess.run([COMMAND, *line.split()], capture_output=True, text=True)


def test_a_function_gives_what_the_command_prints(trace):
    results = nonvol.replay(trace.name, scheme=["dcw", "fnw32"], timing=True, cpu_freq=1e9)
    line = "replay zipf.nvt --scheme dcw,fnw32 --timing --cpu-freq 1GHz"
    assert results.json == json.loads(typed(f"{line} --json").stdout)
    assert f"{results}\n" == typed(line).stdout
    assert list(pd.DataFrame(results)["scheme"]) == ["dcw", "fnw32"]


def test_flips_are_those_of_a_count_by_hand(folder):
    (folder / "t.nvt").write_text(f"1 W 0x40 {'ff' * 64} 0\n2 W 0x40 {'0f' * 64} 0\n")
    assert nonvol.replay(["t.nvt"], scheme="dcw")[0]["bit_flips"] == 512 + 256


def test_options_take_what_python_users_have(folder, trace):
    plain = nonvol.replay([str(trace)], scheme=["dcw", "raw"], leveller=["none"], warmup=10)
    for traces in (trace, folder.glob("*.nvt"), pd.Series([trace])):
        mixed = nonvol.replay(
            traces, scheme={"raw", "dcw"}, leveler="none", warmup=np.int64(10), model=None
        )
        assert mixed == plain
    simulated = nonvol.bandit_simulate(policy="myopic", select=range(1, 3))
    assert [it["select"] for it in simulated] == [1, 2]


def test_results_give_their_other_keys(trace):
    info = nonvol.trace_info(trace)
    assert info["reads"] + info.writes == 400
    assert pd.DataFrame(info)["has_data"].tolist() == [True]
    assert not hasattr(info, "keys")
    copy = pickle.loads(pickle.dumps(info))
    assert (copy, copy.json, repr(copy)) == (info, info.json, repr(info))


def test_a_notebook_gets_tables_in_which_names_stay_text(folder, trace):
    html = nonvol.replay(trace.rename(folder / "<script>.nvt"), scheme="dcw")._repr_html_()
    assert "<table>" in html and "&lt;script&gt;" in html
    assert "<script" not in html and "<style" not in html and "<body" not in html


def test_pages_are_written_but_never_over_an_input(folder, trace):
    nonvol.replay(trace, scheme="dcw", report="during.html")
    assert "<svg" in (folder / "during.html").read_text()
    for results in (nonvol.bandit_train(episodes=2), nonvol.replay(trace, scheme="dcw")):
        results.write_page("after.html")
        assert "<svg" in (folder / "after.html").read_text()
    with pytest.raises(ValueError, match="would be overwritten"):
        results.write_page(trace)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"traces": "absent.nvt"}, FileNotFoundError, "absent.nvt: No such file"),
        ({"device": "absent.toml"}, FileNotFoundError, "absent.toml"),
        ({"traces": __file__}, ValueError, "test_commands.py"),
        ({"scheme": "fnw"}, ValueError, "the valid names are raw, dcw"),
        ({"schemes": "dcw"}, TypeError, "it takes traces, .* scheme"),
        ({"scheme": print}, TypeError, "takes a text, number, path or list"),
        ({"warmup": -1}, ValueError, "invalid value '-1' for '--warmup"),
        ({"duty": float("nan"), "timing": True}, ValueError, "duty"),
        ({"verify": "no"}, ValueError, "takes true or false"),
        ({"threads": 0}, ValueError, "from 1 to 1024"),
    ],
)
def test_faults_are_ordinary_exceptions(trace, options, error, message):
    with pytest.raises(error, match=message):
        nonvol.replay(**{"traces": trace} | options)


def test_signatures_and_help_come_from_the_command_line():
    assert list(inspect.signature(nonvol.trace_convert).parameters)[:2] == ["input", "output"]
    assert "requests: Reads and writes together [default: " in nonvol.trace_synth.__doc__
    assert pickle.loads(pickle.dumps(nonvol.lifetime)) is nonvol.lifetime


def test_the_script_is_the_command_line():
    assert typed("--version").stdout == f"nonvol {nonvol.__version__}\n"
    assert [typed(it).returncode for it in ("replay absent.nvt", "replay --no")] == [1, 2]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="recording needs Valgrind")
def test_the_medical_programs_are_recorded_from_python():
    recorded = nonvol.iomt_record("imghist", output="traces", limit=100)
    assert recorded[0]["writes"] == nonvol.trace_info("traces/imghist.nvt.zst").writes == 100
