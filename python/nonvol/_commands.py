"""One function for each command. `python/write_stub.py` writes their types into the stub."""

import os
import sys

from . import _native
from ._functions import FUNCTIONS

globals().update(FUNCTIONS)
__all__ = list(FUNCTIONS)

# The medical programs are recorded in a process of their own. It loads nothing but the extension,
# since Valgrind makes every import slow.
_START = "import sys; sys.path.append(sys.argv.pop(1)); import _native; sys.exit(_native.main())"
_native.set_launcher([sys.executable, "-I", "-S", "-c", _START, os.path.dirname(_native.__file__)])
