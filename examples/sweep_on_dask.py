"""The plan in lifetime.toml on a Dask cluster. For SLURM, use dask_jobqueue's SLURMCluster."""

from pathlib import Path

from distributed import Client, LocalCluster

import nonvol

if __name__ == "__main__":
    here = Path(__file__).parent
    nonvol.trace_synth("zipf", here / "zipf.nvt.zst", requests=2000, footprint="16KiB")
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, host="127.0.0.1", scheduler_kwargs=quiet)
    with cluster, Client(cluster) as client:
        results = nonvol.sweep(here / "lifetime.toml", "study", client=client)
    print(results)
    assert not results["failures"]
