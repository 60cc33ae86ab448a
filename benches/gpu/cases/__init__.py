"""The kernels that are timed. Each module here has a list `KERNELS` of `gpu.timing.case.Timed`."""
