"""nonvol beside its peers and its floors. `benchmarks/run` builds and starts this."""
