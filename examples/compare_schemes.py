"""Flips and energy of write schemes on one trace, as a pandas table."""

import pandas as pd

import nonvol

nonvol.trace_synth("zipf", "zipf.nvt.zst", requests=5_000, footprint="64KiB")
results = nonvol.replay("zipf.nvt.zst", scheme=["dcw", "fnw32", "flipmin"], report="schemes.html")

table = pd.DataFrame(results).set_index("scheme")
table["flips_per_write"] = table["bit_flips"] / table["writes"]
print(table[["spare_cells", "flips_per_write", "energy_pj"]])
