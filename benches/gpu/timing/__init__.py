"""The stage that times every entry of the kernels in `gpu.cases`, beside other compilers' code and the ceilings."""
