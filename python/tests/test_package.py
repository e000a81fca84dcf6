"""What is kept beside the package stays in step with it."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_stub_has_todays_commands():
    writer = runpy.run_path(str(ROOT / "python/write_stub.py"))
    assert writer["PATH"].read_text() == writer["stub"](), "run .ci/python --update"


def test_the_package_and_the_binary_are_built_on_the_same_crates():
    workspace, binding = (
        set(re.findall(r'name = "(.*)"\nversion = "(.*)"', (ROOT / lock).read_text()))
        for lock in ("Cargo.lock", "crates/python/Cargo.lock")
    )
    differing = {name for name, _ in binding - workspace} & {name for name, _ in workspace}
    assert not differing, "run .ci/python --update"


@pytest.mark.parametrize("example", sorted(it.name for it in ROOT.glob("examples/*.py")))
def test_an_example_runs(folder, example):
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    assert subprocess.run([sys.executable, example], check=True, stdout=subprocess.PIPE).stdout
