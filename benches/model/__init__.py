"""A model of an H100's time, for `model-time`. It is never GPU time. README.md has its sources and its faults.

`trace` runs machine code for one multiprocessor's share of a launch, `caches` replays its accesses, and `bounds` turns
both into cycles. `forms` applies that to the kernels of `cases`, and `published` to kernels whose rates are known.
"""
