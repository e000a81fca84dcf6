"""A simulator and toolkit for non-volatile memory.

Each command is a function with the same options, such as `replay` or `bandit_train`, and returns
`Results`. `whittle_indices` and `Crossbar` work on NumPy arrays, and `nonvol.torch` on models.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ._commands import *  # noqa: F403
from ._native import VERSION as _VERSION
from ._native import Crossbar as Crossbar
from ._native import whittle_indices as whittle_indices
from ._results import Results as Results
from ._sweep import sweep as sweep

__version__ = _VERSION

if TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        # PyTorch is optional and slow to load, so it waits until it is used.
        if name == "torch":
            return _import_module("nonvol.torch")
        raise AttributeError(f"module 'nonvol' has no attribute {name!r}")
