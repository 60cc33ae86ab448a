"""The kernels that measure the GPU. Each module here has a list `PROBES` of `gpu.calibration.probe.Probe`."""
