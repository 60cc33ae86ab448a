"""More kernels of the same families as those in benches/kernels."""
