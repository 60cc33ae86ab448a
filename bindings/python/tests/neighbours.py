"""Loads the libraries that are named, in that order, and has each work twice. It prints the name of each that does."""

import ctypes
import sys


def use_kopt():
    import numpy as np

    import kopt

    x = np.zeros(1, np.float32)
    kopt.compile("__global__ void k(float *x) { *x = expf(*x); }", "cuda", cache=False).k[1, 1](x)
    return x[0] == 1


def use_torch():
    import torch

    return (torch.ones(512, 512) @ torch.ones(512, 512))[0, 0] == 512


def use_llvmlite():
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly("define i32 @f() { ret i32 42 }"), machine)
    engine.finalize_object()
    return ctypes.CFUNCTYPE(ctypes.c_int)(engine.get_function_address("f"))() == 42


def use_triton():
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    @triton.jit
    def one(x):
        tl.store(x, 1.0)

    triton.knobs.compilation.always_compile = True
    compiled = triton.compile(triton.compiler.ASTSource(one, {"x": "*fp32"}), target=GPUTarget("cuda", 90, 32))
    return ".entry one(" in compiled.asm["ptx"]


if __name__ == "__main__":
    for name in sys.argv[1:] * 2:
        print(name if globals()[f"use_{name}"]() else "wrong")
