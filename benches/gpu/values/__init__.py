"""The stage that runs every entry of the run-tests and of the random kernels on the GPU, beside the simulator.

A process takes a good part of a second to open a GPU, and there are too many launches for one each. So `record` notes
what the tests run, `pack` has kopt launch each entry on the stand-in driver, which writes the launch down with the
simulator's result, and `replay` repeats those in a few processes. `direct` has kopt itself launch a sample.
"""
