"""`python -m nonvol` is the command line."""

from ._native import main

raise SystemExit(main())
