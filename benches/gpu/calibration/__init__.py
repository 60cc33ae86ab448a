"""The stage that measures the GPU itself, with the kernels of `gpu.probes`."""
