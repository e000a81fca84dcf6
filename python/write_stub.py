"""Writes the type stub of the commands from the installed extension."""

import inspect
from pathlib import Path

from nonvol._functions import FUNCTIONS

PATH = Path(__file__).parent / "nonvol" / "_commands.pyi"
HEAD = """# Written by python/write_stub.py.

from collections.abc import Iterable, Mapping
from typing import Any

from ._results import Results, StrPath

"""


def stub() -> str:
    lines = []
    for name, function in FUNCTIONS.items():
        lines.append(f"def {name}(")
        has_star = False
        for it in inspect.signature(function).parameters.values():
            if it.kind is it.KEYWORD_ONLY and not has_star:
                lines.append("    *,")
                has_star = True
            default = "" if it.default is it.empty else f" = {it.default}"
            lines.append(f"    {it.name}: {it.annotation}{default},")
        lines.append(") -> Results: ...")
    return HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PATH.write_text(stub())
