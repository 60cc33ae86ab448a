"""Tries everything on a GPU, from one file. docs/gpu.md says how to use it.

`pack` makes the file, `unpack` opens it, and `run` is its command. Each of the stages, `values`, `timing` and
`calibration`, has a `pack` that needs the toolchain and a `run` that needs the GPU. `cases` and `probes` hold the
kernels of the last two.
"""
