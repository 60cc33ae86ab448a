"""The launches that `cuda-values` makes: for each suite, those of each file.

Outputs start random, so that a stray or missing store shows. No result depends on the order of threads, except through
the rounding of atomic sums.
"""

from collections.abc import Callable, Sequence

import numpy as np

from benches.sass import Pointer

from .cuda_launch import Argument, BFloats, Launch, Struct

Files = dict[str, Sequence[Launch]]

NULL = 0
EMPTY = Struct(["u8=0"])


class Data:
    """Makes buffers. Each suite has its own, so that its values do not depend on which others run."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(1)

    def floats(self, count: int, low: float = -1, high: float = 1, dtype: type = np.float32) -> np.ndarray:
        """Random floats."""
        return self.random.uniform(low, high, count).astype(dtype)

    def doubles(self, count: int, low: float = -1, high: float = 1) -> np.ndarray:
        """Random f64."""
        return self.floats(count, low, high, np.float64)

    def halves(self, count: int) -> np.ndarray:
        """Random f16."""
        return self.floats(count, dtype=np.float16)

    def bfloats(self, count: int, low: float = -1, high: float = 1) -> BFloats:
        """Random bf16."""
        return BFloats((self.floats(count, low, high).view(np.uint32) >> 16).astype(np.uint16))

    def integers(self, count: int, limit: int = 1000, dtype: type = np.int32) -> np.ndarray:
        """Random integers below `limit`."""
        return self.random.integers(0, limit, count).astype(dtype)

    def words(self, count: int) -> np.ndarray:
        """Random u32."""
        return self.integers(count, 2**32, np.uint32)

    def quantised(self, blocks: int, size: int, scales: Sequence[int] = ()) -> np.ndarray:
        """ggml's blocks of `size` random bytes, with an f16 at each offset in `scales`."""
        data = self.integers(blocks * size, 256, np.uint8).reshape(blocks, size)
        for offset in scales:
            data[:, offset : offset + 2] = self.halves(blocks).view(np.uint8).reshape(blocks, 2)
        return data.ravel()


def zeros(count: int, dtype: type = np.int32) -> np.ndarray:
    """Counters, sums and flags."""
    return np.zeros(count, dtype)


def llm_c() -> Files:
    """bf16, cooperative groups, cache hints and atomics."""
    data = Data()
    floats, bfloats = data.floats, data.bfloats
    batch, time, width = 2, 12, 512
    rows, size = batch * time, batch * time * width
    vocabulary, padded = 1003, 1024

    adamw: list[Argument] = [floats(3000), floats(3000), floats(3000), floats(3000, 0.1), 3000]
    adamw += [0.01, 0.9, 0.999, 0.271, 0.003, 1e-8, 0.1]
    classifier: list[Argument] = [floats(rows * padded), floats(rows), NULL, floats(rows * padded, -6, 6), floats(rows)]
    classifier += [data.integers(rows, vocabulary), batch, time, vocabulary, padded]
    encoder: list[Argument] = [floats(7 * width), floats(time * width), floats(size + 1), data.integers(rows + 1, 7)]
    residual = [bfloats(count) for count in (size, size, rows, rows, size, size, width, width)]
    gradients = [bfloats(count) for count in (size, width, width)]
    saved = [bfloats(size), bfloats(size), bfloats(width), bfloats(rows, -0.1, 0.1), bfloats(rows, 1, 2)]
    layernorm = [floats(count) for count in (size, rows, rows, size, width, width)]
    scratch = zeros(32 + 3 * 2 * width, np.float32)
    softmax: list[Argument] = [floats(rows * vocabulary), floats(rows * vocabulary, -8, 8), rows, vocabulary]
    return {
        "adamw.cu": [Launch("adamw_kernel2", (12,), (256,), adamw)],
        "classifier_fused.cu": [Launch("fused_classifier_kernel5<true, false>", (rows,), (128,), classifier)],
        "encoder_backward.cu": [Launch("encoder_backward_kernel1", (49,), (256,), [*encoder, batch, time, width])],
        "fused_residual_forward.cu": [
            Launch("fused_residual_forward_kernel5", (6,), (32, 4), [*residual, rows, width], shared=12 * width)
        ],
        "gelu_forward.cu": [Launch("gelu_forward_kernel2", (12,), (128,), [bfloats(size), bfloats(size, -4, 4), size])],
        "global_norm.cu": [Launch("_Z*norm_kernel2*", (4,), (128,), [floats(1), bfloats(5001), 5001])],
        "layernorm_backward.cu": [
            Launch("_Z*backward_kernel4*", (3,), (128,), [*gradients, *saved, batch, time, width], shared=8 * width),
            Launch(
                "layernorm_backward_kernel10",
                (3,),
                (128,),
                [*gradients, scratch, *saved, batch, time, width],
                shared=8 * width + 32 * 96,
            ),
        ],
        "layernorm_forward.cu": [Launch("layernorm_forward_kernel5", (rows,), (128,), [*layernorm, rows, width])],
        "matmul_backward_bias.cu": [
            Launch(
                "_Z*kernel9*bfloat16Lb0*", (8,), (4, 8, 4), [bfloats(width), bfloats(size), batch, time, width, EMPTY]
            )
        ],
        "softmax_forward.cu": [
            Launch("softmax_forward_online_kernel2", (6,), (128,), softmax),
            Launch("softmax_forward_kernel7", (rows,), (128,), softmax, shared=32),
        ],
        "trimat_forward.cu": [
            Launch("_Z*matmul_tri4*", (1, 1, 2), (16, 16), [floats(2 * 128 * 128), floats(128 * 384), 128, 128, 2])
        ],
    }


def divisor(value: int) -> Struct:
    """ggml's `uint3` for fast division: a multiplier, a shift and the divisor."""
    shift = (value - 1).bit_length()
    return Struct([f"u32={2**32 * (2**shift - value) // value + 1},{shift},{value}"])


def ggml() -> Files:
    """Halves, bf16, fp8, quantised blocks, CUB, and structs by value."""
    data = Data()
    floats, halves, integers, quantised = data.floats, data.halves, data.integers, data.quantised
    rows, columns = 6, 2048
    size = rows * columns

    def matrix_vector(
        matrix: np.ndarray | BFloats, vector: np.ndarray, fusion: Struct, count: int, strides: tuple[int, int]
    ) -> list[Argument]:
        one_batch: list[Argument] = [divisor(1), 0, 0, 0]
        return [matrix, vector, NULL, fusion, floats(3 * rows), count, divisor(1), *strides, rows, *one_batch * 2, 0]

    def swiglu(gate: np.ndarray) -> Struct:
        return Struct([floats(rows), gate, floats(rows), "u64=0,0", "i32=2"])

    unfused = Struct(["u64=0,0,0,0,0", "i32=0"])
    q8_1 = quantised(3 * columns // 32, 36, (0, 2))
    q4_k, q4_k_gate = (quantised(size // 256, 144, (0, 2)) for _ in range(2))
    nvfp4 = quantised(size // 64, 36)
    nvfp4.reshape(-1, 36)[:, :4] &= 0x7F  # The scales are e4m3 without a sign.
    pairs = columns // 2
    softmax = Struct(["i64=2", "u32=2", "i64=300,3,3,300,3,2,1,600,1800,1800,1,1", "f32=0.7,8,0.0625,0.25"])
    segments = np.array([0, 700, 701, 3000], np.int32)
    sort: list[Argument] = [floats(3000), floats(3000), np.arange(3000, dtype=np.int32), integers(3000)]
    experts: list[Argument] = [floats(7 * 128, -3, 3), floats(7 * 6), integers(7 * 128), floats(128), 7, 6, 1e-4, 2.5]
    return {
        "argmax.cu": [Launch("argmax_f32", (rows,), (256,), [floats(size), integers(rows), columns - 5])],
        "argsort.cu": [
            Launch("_Z*RadixSortSingleTileKernel*SortOrderE1*", (1,), (256,), [*sort, 3000, 0, 32, EMPTY]),
            Launch(
                "_Z*SegmentedRadixSortKernel*Lb0E*SortOrderE0*",
                (3,),
                (192,),
                [*sort, segments[:-1], segments[1:], 3, 18, 6, EMPTY],
            ),
        ],
        "convert.cu": [
            Launch("dequantize_block_nvfp4<__half>", (size // 64,), (32,), [nvfp4, halves(size), size]),
            Launch("dequantize_block_q4_K<__nv_bfloat16>", (size // 256,), (32,), [q4_k, data.bfloats(size)]),
            Launch("dequantize_block_iq2_xxs<float>", (8,), (32,), [quantised(8, 66, (0,)), floats(2048)]),
        ],
        "count-equal.cu": [
            Launch("count_equal<int>", (4,), (32,), [integers(999, 3), integers(999, 3), zeros(1, np.int64), 256, 999])
        ],
        "cumsum.cu": [
            Launch(
                "cumsum_cub_kernel<float, 256>",
                (rows,),
                (256,),
                [floats(size), floats(size), 1500, rows, 1, 1, columns, size, size, columns, size, size],
            )
        ],
        "mmvf.cu": [
            Launch(
                "mul_mat_vec_f<__half, __half, 1, 64, true, false>",
                (rows,),
                (64,),
                matrix_vector(halves(size), floats(columns), swiglu(halves(size)), pairs, (columns, pairs)),
                shared=256,
            ),
            Launch(
                "mul_mat_vec_f<__nv_bfloat16, float, 3, 64, false, false>",
                (rows,),
                (64,),
                matrix_vector(data.bfloats(size), floats(3 * columns), unfused, pairs, (columns, pairs)),
                shared=256,
            ),
        ],
        "mmvq.cu": [
            Launch(
                "mul_mat_vec_q<(ggml_type)12, 1, true, false, false>",
                (rows,),
                (32, 4),
                matrix_vector(q4_k, q8_1, swiglu(q4_k_gate), columns, (columns // 256, columns // 32)),
            ),
            Launch(
                "mul_mat_vec_q<(ggml_type)40, 3, false, false, false>",
                (rows // 2,),
                (32, 4),
                matrix_vector(nvfp4, q8_1, unfused, columns, (columns // 64, columns // 32)),
            ),
        ],
        "quantize.cu": [
            Launch(
                "quantize_q8_1",
                (2, 3, 2),
                (256,),
                [floats(3000), quantised(96, 36), 500, 500, 1500, 3000, 512, 3, divisor(2)],
            )
        ],
        "softmax.cu": [
            Launch(
                "soft_max_f32<true, 0, 0, __half>",
                (3, 2),
                (128,),
                [floats(1800, -5, 5), halves(900), floats(2), floats(1800), softmax],
                shared=4 * (320 + 32),
            )
        ],
        "topk-moe.cu": [Launch("topk_moe_cuda<128, true>", (2,), (32, 4), [*experts, Struct(["u8=1,0,1,0"])])],
    }


def cuda_samples() -> Files:
    """Cooperative groups, warp operations, asynchronous copies, inline PTX, virtual calls and recursion."""
    data = Data()
    floats, doubles, integers, words = data.floats, data.doubles, data.integers, data.words
    product: list[Argument] = [floats(32 * 64), floats(32 * 96), floats(96 * 64), 96, 64]
    halves: list[Argument] = [data.halves(6000), data.halves(6000), floats(4), 3000]
    # Each of the sample's 65,536 threads has a stack of intervals, and the stacks are interleaved.
    roots: list[Argument] = [zeros(2 * 12 * 65536, np.float64), integers(64), Struct(["f64=0.01,4"])]
    # The kernel reads one element before the off-diagonal, so that lies in the diagonal's buffer.
    bisection: list[Argument] = [floats(128), Pointer(0, 256), 60, floats(60), floats(60), integers(60), integers(60)]
    mandelbrot: list[Argument] = [words(40 * 30), 40, 30, 64, -2.0, 1e-9, -1.0, 1e-9, 0.0, 0.0, 0.0625]
    mandelbrot += [Struct(["u8=3,5,7,0"]), 0, 0, 3, 6, 0]
    jacobi: list[Argument] = [floats(512 * 512, 0.5), doubles(512), 0.01, doubles(512), doubles(512), doubles(1)]
    options = [floats(1024), floats(1024), floats(1024, 5, 30), floats(1024, 1, 100), floats(1024, 0.25, 10)]
    return {
        "0_Introduction/fp16ScalarProduct/fp16ScalarProduct.cu": [
            Launch("scalarProductKernel_intrinsics", (4,), (128,), halves),
            Launch("scalarProductKernel_native", (4,), (128,), halves),
        ],
        "0_Introduction/matrixMul/matrixMul.cu": [Launch("MatrixMulCUDA<16>", (4, 2), (16, 16), product)],
        "0_Introduction/mergeSort/mergeSort.cu": [
            Launch("_Z*mergeSortSharedKernelILj1*", (2,), (512,), [*(integers(2048) for _ in range(4)), 1024])
        ],
        "2_Concepts_and_Techniques/eigenvalues/bisect_small.cu": [
            Launch("bisectKernel", (1,), (512,), [*bisection, -3.0, 3.0, 0, 60, 1e-5])
        ],
        "2_Concepts_and_Techniques/histogram/histogram256.cu": [
            Launch("histogram256Kernel", (3,), (192,), [integers(3 * 256), words(2500), 2500])
        ],
        "2_Concepts_and_Techniques/inlinePTX/inlinePTX.cu": [Launch("sequence_gpu", (4,), (256,), [words(1024), 1000])],
        "2_Concepts_and_Techniques/interval/interval.cu": [
            Launch("test_interval_newton<double>", (1,), (64,), [*roots, method])
            for method in (1, 2)  # 2 recurses.
        ],
        "2_Concepts_and_Techniques/reduction/reduction_kernel.cu": [
            Launch("_Z*reduce7IiLj256ELb0*", (3,), (256,), [integers(5000), integers(3), 5000], shared=1024),
            Launch("_Z*multi_warp_cg_reduceIdLm256*", (3,), (256,), [doubles(5000), doubles(3), 5000], shared=2048),
        ],
        "2_Concepts_and_Techniques/shfl_scan/shfl_scan.cu": [
            Launch("shfl_intimage_rows", (3,), (120,), [words(3 * 480), words(3 * 1920)]),
            Launch("shfl_scan_test", (4,), (256,), [integers(1024), 32, integers(4)], shared=32),
        ],
        "2_Concepts_and_Techniques/threadFenceReduction/threadFenceReduction.cu": [
            Launch("_Z*reduceSinglePassILj128ELb0*", (5,), (128,), [floats(5000), floats(5), 5000], shared=512)
        ],
        "3_CUDA_Features/binaryPartitionCG/binaryPartitionCG.cu": [
            Launch("oddEvenCountAndSumCG", (2,), (128,), [integers(1024, 50), zeros(1), zeros(2), 1024])
        ],
        "3_CUDA_Features/globalToShmemAsyncCopy/globalToShmemAsyncCopy.cu": [
            Launch(f"MatrixMulAsyncCopy{kind}<16>", (4, 2), (16, 16), product)
            for kind in ("MultiStageLargeChunk", "MultiStage")
        ],
        "3_CUDA_Features/jacobiCudaGraphs/jacobi.cu": [Launch("JacobiMethod", (66,), (256,), jacobi)],
        "3_CUDA_Features/newdelete/newdelete.cu": [Launch("complexVector", (1,), (1,), [integers(4)])],
        "3_CUDA_Features/warpAggregatedAtomicsCG/warpAggregatedAtomicsCG.cu": [
            Launch(
                "calculateMaxInEachBuckets",
                (2,),
                (128,),
                [integers(900, 12), integers(900, 10**6), zeros(10), 900, 10],
            )
        ],
        "5_Domain_Specific/BlackScholes/BlackScholes.cu": [
            Launch("BlackScholesGPU", (4,), (128,), [*options, 0.02, 0.3, 1024])
        ],
        "5_Domain_Specific/Mandelbrot/Mandelbrot_cuda.cu": [Launch("MandelbrotDS0", (2,), (16, 16), mandelbrot)],
        "6_Performance/transpose/transpose.cu": [
            Launch("transposeDiagonal", (2, 3), (32, 16), [floats(64 * 96), floats(64 * 96), 64, 96])
        ],
    }


def rodinia() -> Files:
    """Shared memory, templates, calls, structs by value and f64."""
    data = Data()
    floats, doubles, integers = data.floats, data.doubles, data.integers

    # A node has its first edge and their number. Every node on the frontier has the same cost.
    nodes = np.stack([3 * np.arange(700), integers(700, 4)], axis=1).astype(np.int32)
    frontier = integers(700, 2, np.uint8)
    search: list[Argument] = [nodes, integers(2100, 700), frontier, zeros(700, np.uint8), frontier, zeros(700) + 4, 700]

    # A box has 656 bytes: its offset is word 4, its number of neighbours word 6, and its first neighbour word 11.
    boxes = np.zeros((2, 164), np.int32)
    boxes[:, 4], boxes[:, 6], boxes[:, 11] = (0, 100), 1, (1, 0)
    particles: list[Argument] = [Struct(["f64=0.5"]), Struct(["i32=0,0,0,1", "i64=2,0,200,0,0"]), boxes]
    particles += [doubles(800, 0.1), doubles(200, 0.1), doubles(800)]

    heat: list[Argument] = [2, floats(1600, 0), floats(1600, 320, 340), floats(1600), 40, 40, 2, 2]
    lengths = integers(256, 7) + 1
    codes: list[Argument] = [data.words(512), integers(256, 256) % (1 << lengths), lengths]
    codes += [zeros(512) for _ in range(5)]
    matrix = floats(64 * 64) + 8 * np.eye(64, dtype=np.float32).ravel()
    tracking: list[Argument] = [doubles(600), doubles(600), doubles(600, 20, 40), doubles(600, 20, 40), doubles(600)]
    tracking += [integers(600 * 9), integers(18, 5), doubles(600), integers(8192, 256, np.uint8), doubles(600)]
    tracking += [doubles(600), 600, 9, 8192, 1, 64, 2, integers(600, 10**6) + 1, doubles(2)]
    return {
        "bfs/bfs.cu": [Launch("Kernel", (2,), (512,), search)],
        "dwt2d/dwt_cuda/fdwt53.cu": [
            Launch("dwt_cuda::fdwt53Kernel<64, 8>", (3, 3), (64,), [integers(6150), integers(6150), 150, 41, 2])
        ],
        "hotspot/hotspot.cu": [Launch("calculate_temp", (4, 4), (16, 16), [*heat, 0.5, 10.0, 12.0, 80.0, 0.1, 0.001])],
        "huffman/vlc_kernel_sm64huff.cu": [Launch("vlc_encode_kernel_sm64huff", (2,), (256,), codes, shared=3072)],
        "lavaMD/kernel/kernel_gpu_cuda_wrapper.cu": [Launch("kernel_gpu_cuda", (2,), (128,), particles)],
        "lud/cuda/lud_kernel.cu": [Launch("lud_diagonal", (1,), (16,), [matrix, 64, 16])],
        "myocyte/main.cu": [
            Launch("kernel", (2,), (32,), [3, floats(91, 0.1), floats(91), floats(18, 0.5, 2), floats(3)])
        ],
        "nw/needle_kernel.cu": [
            Launch("needle_cuda_shared_1", (3,), (16,), [integers(65 * 65, 20), integers(65 * 65, 50), 65, 10, 3, 4])
        ],
        "particlefilter/ex_particle_CUDA_float_seq.cu": [Launch("likelihood_kernel", (2,), (512,), tracking)],
        "pathfinder/pathfinder.cu": [
            Launch("dynproc_kernel", (3,), (256,), [4, integers(5600, 10), integers(700), integers(700), 700, 9, 2, 4])
        ],
    }


def polybench() -> Files:
    """Loop nests. The rows have the standard data set's lengths, and the launches cover a corner of each matrix."""
    floats = Data().floats
    return {
        "datamining/correlation/correlation.cu": [
            Launch(
                "std_kernel", (1,), (256,), [200, 30, floats(2048, -9, 9), floats(2048), floats(30 * 2048, -99, 99)]
            ),
            Launch("corr_kernel", (1,), (256,), [40, 30, floats(40 * 2048), floats(30 * 2048)]),
        ],
        "linear-algebra/kernels/atax/atax.cu": [
            Launch("atax_kernel1", (2,), (32,), [50, 203, floats(50 * 4096), floats(4096), floats(64)])
        ],
        "linear-algebra/kernels/gemm/gemm.cu": [
            Launch("gemm_kernel", (2, 4), (32, 8), [30, 60, 45, 1.5, 0.75, *(floats(48 * 512) for _ in range(3))])
        ],
        "linear-algebra/solvers/gramschmidt/gramschmidt.cu": [
            Launch("gramschmidt_kernel3", (1,), (256,), [21, 200, *(floats(24 * 2048) for _ in range(3)), 3])
        ],
        "stencils/convolution-2d/2DConvolution.cu": [
            Launch("convolution2D_kernel", (4, 3), (32, 8), [22, 120, floats(24 * 4096), floats(24 * 4096)])
        ],
    }


# By the name of the suite's file of flags.
SUITES: dict[str, Callable[[], Files]] = {
    "llm.c": llm_c,
    "ggml": ggml,
    "cuda-samples": cuda_samples,
    "rodinia": rodinia,
    "polybench": polybench,
}
