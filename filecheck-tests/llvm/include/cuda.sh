# Commands for the RUN lines of CUDA files.

# Prints the LLVM IR of a file's device code.
cuda_ir() {
    local home
    home=$(dirname "$(dirname "$(command -v ptxas)")")
    # clang includes this header of cuRAND's whether or not a program uses it.
    touch curand_mtgp32_kernel.h
    clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-path="$home" -Wno-unknown-cuda-version -I. \
        -nocudalib -Xclang -target-feature -Xclang +ptx80 -S -emit-llvm -o - "$@"
}

# The kernel in $FILE must fill its buffer as nvcc's does, from clang's IR at each of these optimisation levels.
same_as_nvcc() {
    local launch=(--on=sim --grid=2 --block=64 zeros:i64:16384) level
    nvcc -arch=sm_80 -ptx "$FILE" -o nvcc.ptx
    kopt run nvcc.ptx "${launch[@]}" --out-dir=nvcc
    for level in "$@"; do
        cuda_ir "$level" "$FILE" > clang.ll
        ptx --chip=sm_80 clang.ll > kopt.ptx
        kopt run kopt.ptx "${launch[@]}" --out-dir=kopt
        cmp nvcc/arg0.npy kopt/arg0.npy
    done
}
