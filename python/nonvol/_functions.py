"""Makes a function of each command in Rust's list, with its signature and its help."""

import json
import textwrap
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from . import _native
from ._json import encode
from ._results import Results

_TYPES = {
    "integer": "int",
    "number": "float",
    "path": "StrPath",
    "word": "StrPath",
    "quantity": "float | str",
    "text": "str",
}
_COMMON = {
    "report": ("StrPath", "Also write the results as one HTML page, with plots"),
    "threads": ("int", "Threads to use; results do not depend on it [default: all cores]"),
}


def _is_first(option: dict[str, Any]) -> bool:
    """Whether it has no name on the command line, and stands before any `--`."""
    return bool(option["is_positional"] and option["kind"] != "word")


def _parameter(option: dict[str, Any], is_by_place: bool) -> Parameter:
    name = option["name"]
    if option["kind"] == "flag":
        return Parameter(name, Parameter.KEYWORD_ONLY, default=False, annotation="bool")
    one = "StrPath" if name == "device" else _TYPES[option["kind"]]
    annotation = f"{one} | Iterable[{one}]" if option["is_list"] else one
    if option["takes_pairs"]:
        annotation += " | Mapping[Any, Any]"
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_by_place else Parameter.KEYWORD_ONLY
    if option["is_required"]:
        return Parameter(name, kind, annotation=annotation)
    return Parameter(name, kind, default=None, annotation=f"{annotation} | None")


def _signature(options: list[dict[str, Any]]) -> Signature:
    """As on the command line. Required options follow by place, if none before is optional."""
    may_follow = all(it["is_required"] for it in options if _is_first(it))
    parameters = [
        _parameter(it, _is_first(it) or (may_follow and it["is_required"]))
        for it in sorted(options, key=lambda it: not _is_first(it))
    ]
    parameters.sort(key=lambda it: (it.kind, it.default is not Parameter.empty))
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=f"{annotation} | None")
        for name, (annotation, _) in _COMMON.items()
    ]
    return Signature(parameters, return_annotation="Results")


def _function(command: dict[str, Any]) -> Callable[..., Results]:
    name, options = command["name"].replace(" ", "_"), command["parameters"]
    signature = _signature(options)
    aliases = {alias: option["name"] for option in options for alias in option["aliases"]}

    def function(*values: Any, **named: Any) -> Results:
        named = {aliases.get(key, key): value for key, value in named.items()}
        try:
            given = signature.bind(*values, **named).arguments
        except TypeError as error:
            valid = ", ".join(signature.parameters)
            raise TypeError(f"{name}() {error}; it takes {valid}") from None
        report, threads = given.pop("report", None), given.pop("threads", None)
        return Results(_native.run(command["name"], encode(given), report, threads))

    helps = {option["name"]: option["help"] for option in options}
    helps |= {key: text for key, (_, text) in _COMMON.items()}
    lines = [f"    {key}: {helps[key]}" for key in signature.parameters]
    arguments = "\n".join(line for it in lines for line in _wrapped(it))
    function.__doc__ = f"{command['about']}\n\nArgs:\n{arguments}\n"
    function.__name__ = function.__qualname__ = name
    function.__module__ = "nonvol"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, 100, subsequent_indent=" " * 8) if len(line) > 100 else [line]


# A sweep takes a cluster too, so its function is written by hand.
FUNCTIONS = {
    function.__name__: function
    for function in map(_function, json.loads(_native.commands()))
    if function.__name__ != "sweep"
}
