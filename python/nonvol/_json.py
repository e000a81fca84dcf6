"""Python's values as the JSON that the extension reads."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from datetime import date


def encode(options: Mapping[str, object]) -> str:
    return json.dumps(_plain(options))


def _plain(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, set | frozenset):
        return _plain(sorted(value))
    # A table or an open file would iterate too, but over its headings or its lines.
    if isinstance(value, Iterable) and not hasattr(value, "columns") and not hasattr(value, "read"):
        return [_plain(item) for item in value]
    raise TypeError(f"an option takes a text, number, path or list, not a {type(value).__name__}")
