import pytest

import nonvol


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def trace(folder):
    path = folder / "zipf.nvt"
    nonvol.trace_synth("zipf", path, requests=400, footprint="8KiB")
    return path
