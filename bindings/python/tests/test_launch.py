"""Launches on arrays that are on the host."""

import array
import contextlib
import ctypes
import functools
import io

import numpy as np

import kopt
from support import EXAMPLES, Case, cuda, floats, opencl, read_only

VIEWS = """
gpu.module @m {
  gpu.func @copy(%to: memref<?x2xf32, strided<[?, ?], offset: ?>>, %from: memref<?x2xf32>) kernel {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    %v = memref.load %from[%i, %j] : memref<?x2xf32>
    memref.store %v, %to[%i, %j] : memref<?x2xf32, strided<[?, ?], offset: ?>>
    gpu.return
  }
}"""

LOCAL = """
kernel void flip(global float *x, local float *tile, float3 extra) {
  int i = get_local_id(0);
  tile[i] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = tile[get_local_size(0) - 1 - i] + extra.z;
}"""


@functools.cache
def copy():
    return kopt.compile(VIEWS, "mlir").kernels[0]


def integers(count):
    return np.arange(count, dtype=np.int32)


class Lent:
    """Shows an array through DLPack alone."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Values(Case):
    def test_arrays_change_in_place(self):
        for module in (cuda(), opencl()):
            y, x = np.ones(1000, np.float32), read_only(floats(1000))
            module.saxpy[4, 256](y, x, 2, np.int64(999))
            self.assert_equal(y, [*(2 * x[:999] + 1), 1])

    def test_the_grid_has_three_axes(self):
        out = integers(12)
        cuda().positions[(2, np.int64(3)), [1, 1, 2]](out)
        self.assert_equal(out, [100 * y + 10 * x + z for y in range(3) for x in range(2) for z in range(2)])

    def test_numbers_take_their_parameters_types(self):
        out = np.zeros(5, np.int64)
        cuda().numbers[1, 1](out, np.True_, -128, 2**32 - 1, -(2**63), None)
        self.assert_equal(out, [1, -128, 2**32 - 1, -(2**63), 1])

    def test_a_struct_is_passed_by_value(self):
        class Line(ctypes.Structure):
            _fields_ = (("slope", ctypes.c_double), ("offset", ctypes.c_int))

        record = np.array([(2.0, 1)], np.dtype([("slope", "f8"), ("offset", "i4")], align=True))
        for line in (Line(2.0, 1), bytes(Line(2.0, 1)), record[0], record):
            x = np.arange(3.0)
            cuda().evaluate[1, 3](x, line)
            self.assert_equal(x, [1, 3, 5])

    def test_shared_memory_and_vectors(self):
        x = integers(8)
        cuda().reverse[1, 8, 32](x)
        self.assert_equal(x, integers(8)[::-1])
        x, flip = floats(4), kopt.compile(LOCAL, "opencl").flip[1, 4]
        flip(x, kopt.Local(16), (0, 0.5, np.float32(10)))
        self.assert_equal(x, [13, 12, 11, 10])
        self.assertGreater(flip.check(x, kopt.Local(16), floats(3)).runs, 2)
        with self.raises(kopt.ArgumentError, "argument 1 (tile): it is the int 16, but must be kopt.Local(BYTES)"):
            flip(x, 16, (0, 0, 0))
        with self.raises(kopt.ArgumentError, "it has 8 bytes, but the parameter has 16"):
            flip(x, kopt.Local(16), (0, 0))

    def test_overlapping_arrays_stay_one_memory(self):
        x = integers(6)
        cuda().shift[1, 1](x[1:], x[:-1], 5)
        self.assert_equal(x, [0] * 6)
        self.assertGreater(cuda().shift[1, 1].check(x[1:], x[:-1], 5).runs, 2)

    def test_other_protocols_work_in_place(self):
        x, y, z = floats(2), array.array("f", [0, 1]), np.array([1j], np.complex64)
        for given in (Lent(x), y, z):
            cuda()["scale<float>"][1, 2](given, 3)
        self.assertEqual((x[1], y[1], z[0]), (3, 3, 3j))

    def test_a_memref_takes_any_strides_that_its_type_allows(self):
        to, source = np.zeros((2, 6), np.float32), read_only(floats(6).reshape(3, 2))
        view = to[:, ::-2].T
        copy()[1, (3, 2)](view, source)
        self.assert_equal(to, [[0, 4, 0, 2, 0, 0], [0, 5, 0, 3, 0, 1]])
        self.assertGreater(copy()[1, (3, 2)].check(view, source).runs, 2)

    def test_an_empty_array_is_taken(self):
        y = floats(4)
        cuda().saxpy[1, 32](y[:0], floats(0), 2.0, 0)
        self.assert_equal(y, floats(4))

    def test_printf_goes_to_pythons_output(self):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            cuda().greet.configure(1, 2, on="sim")(7)
        self.assertEqual(output.getvalue(), "hello 7\n" * 2)


class Plans(Case):
    def test_a_launch_follows_the_plan(self):
        saxpy, y, x = opencl().saxpy, floats(1024), floats(1024)
        fast = saxpy.configure(4, 256, on="sim").dry_run(y, x, 2.0, 1024)
        self.assertEqual((fast.on, fast.entry), ("sim", "saxpy__plan1"))
        self.assertLess(fast.grid[0] * fast.block[0], 1024)
        self.assertNotEqual(saxpy.configure(4, 256, on="sim").dry_run(y, x, 2.0, 1023).entry, fast.entry)
        self.assertNotEqual(saxpy.configure(4, 256, multiprocessors=132).dry_run(y, x, 2.0, 1024).entry, fast.entry)

    def test_an_estimate_grows_with_the_work_and_changes_no_array(self):
        def estimate(count):
            y = floats(count)
            found = (
                opencl().saxpy.configure(count // 256, 256, multiprocessors=1).estimate(y, floats(count), 2.0, count)
            )
            self.assert_equal(y, floats(count))
            return found

        small, large = estimate(1 << 10), estimate(1 << 16)
        self.assertGreater(large.microseconds, 2 * small.microseconds)
        self.assertEqual(large.bound, max(large.bounds, key=large.bounds.get))
        self.assertIn(large.entry, opencl().saxpy.entries)
        with self.raises(kopt.LaunchError, "argument 0"):
            opencl().saxpy[1, 8].estimate(floats(4), floats(8), 2.0, 8)

    def test_a_named_entry_must_fit(self):
        saxpy, y = opencl().saxpy, floats(4)
        self.assertEqual(saxpy.configure(1, 4, entry="saxpy").dry_run(y, y, 2.0, 4).entry, "saxpy")
        with self.raises(kopt.ArgumentError, "does not fit this launch: parameter 3 must be a multiple of"):
            saxpy.configure(1, 4, entry="saxpy__plan1")(y, floats(4), 2.0, 3)
        with self.raises(kopt.ArgumentError, "there is no entry 'other'; the entries are saxpy, saxpy__plan1"):
            saxpy.configure(1, 4, entry="other")(y, y, 2.0, 4)


class Refusals(Case):
    def test_wrong_arguments_show_the_signature_and_run_nothing(self):
        y, x = floats(8), floats(8)
        for arguments, cause in [
            ((y, x, 2.0), "the kernel takes 4 arguments, not 3"),
            ((y, np.zeros(8), 2.0, 8), "argument 1 (x): it holds f64, but the kernel reads it as f32"),
            ((y, [1.0], 2.0, 8), "argument 1 (x): it is of type list, but must be an array"),
            ((y, 4096, 2.0, 8), "argument 1 (x): it is the int 4096, but must be an array"),
            ((y, x, x, 8), "argument 2 (a): it is the array f32[8], but must be a float"),
            ((y, x, 2.0, 8.0), "argument 3 (n): it is the float 8.0, but must be an int"),
            ((y, x, 2.0, 2**32), "argument 3 (n): 4294967296 does not fit in i32"),
            ((y, x, 2.0, 2**64), "argument 3 (n): it is an int of more than 64 bits, but must be an int"),
            ((y, x[::2], 2.0, 4), "argument 1 (x): it is not contiguous in row-major order"),
            ((y, x.reshape(2, 4).T, 2.0, 8), "argument 1 (x): it is not contiguous in row-major order"),
            ((y, x.astype(">f4"), 2.0, 8), "argument 1 (x): it holds >f4, which no kernel can read"),
            ((y, x.astype(object), 2.0, 8), "argument 1 (x): it holds object, which no kernel can read"),
            ((read_only(x[:]), y, 2.0, 8), "argument 0 (y): it is read-only, but the kernel may write it"),
            ((Lent(read_only(x[:])), y, 2.0, 8), "argument 0 (y): it is read-only, but the kernel may write it"),
            ((y, kopt.Pointer(4096, 32), 2.0, 8), "argument 1 (x): it is on GPU 0, but argument 0 is on the host"),
        ]:
            for module in (cuda(), opencl()):
                with self.subTest(cause), self.assertRaises(kopt.ArgumentError) as caught:
                    module.saxpy[1, 8](*arguments)
                signature = "saxpy(y: global f32*, x: global f32*, a: f32, n: i32)"
                self.assertEqual(str(caught.exception), f"{cause}\n  the kernel is {signature}")
        self.assert_equal([y, x], [floats(8)] * 2)

    def test_wrong_launches(self):
        for chevrons, cause in [
            (4, "a launch is kernel[grid, block]"),
            ((1.5, 1), "the grid is 1.5, but must be"),
            ((1, (1, 1, 1, 1)), "the block is (1, 1, 1, 1), but must be"),
            ((0, 1), "the grid is [0, 1, 1], but must be from"),
            ((1, (64, 64)), "the block has 4096 threads"),
            ((1, 1, 1 << 20), "a block needs 1048576 bytes of shared memory"),
            ((1, 1, 0, "fast"), "'fast' is no stream"),
        ]:
            with self.subTest(cause), self.raises(kopt.ArgumentError, cause):
                cuda().count[chevrons](integers(1))
        with self.raises(kopt.ArgumentError, "a launch needs its grid and block"):
            cuda().count(integers(1))

    def test_a_memref_needs_its_shape_and_layout(self):
        square = floats(4).reshape(2, 2)
        with self.raises(kopt.ArgumentError, "it is f32[4], but the memref needs f32[?x2]"):
            copy()[1, 1](square, floats(4))
        with self.raises(kopt.ArgumentError, "argument 1 (arg1): it is not contiguous"):
            copy()[1, 1](square, floats(8).reshape(4, 2)[::2])
        with self.raises(kopt.ArgumentError, "argument 0 (arg0): it is read-only"):
            copy()[1, 1](read_only(square[:]), square)

    def test_every_way_to_write_counts(self):
        fixed, free = read_only(integers(1)), integers(1)
        for kernel, arguments in [
            ("either", (fixed, free, free)),
            ("either", (free, fixed, free)),
            ("count", (fixed,)),
            ("leak", (np.zeros(1, np.int64), fixed)),
            ("delegate", (fixed,)),
        ]:
            with self.subTest(kernel), self.raises(kopt.ArgumentError, "it is read-only"):
                cuda()[kernel][1, 1](*arguments)
        cuda().either[1, 1](integers(1), free, fixed)
        self.assertEqual(free[0], 1)

    def test_a_macro_hides_the_declared_type(self):
        module = kopt.compile('#define float double\nextern "C" __global__ void k(float *x) { *x = 1; }', "cuda")
        module.k[1, 1](x := np.zeros(1))
        self.assertEqual(x[0], 1)


class Faults(Case):
    def test_a_fault_names_its_line_and_changes_nothing(self):
        y = floats(64)
        with self.assertRaisesRegex(kopt.LaunchError, r"saxpy\.cl:5:\d+: .*argument 1"):
            opencl().saxpy.configure(2, 32, on="sim")(y, floats(63), 2.0, 64)
        self.assert_equal(y, floats(64))

    def test_the_step_limit(self):
        with self.raises(kopt.LaunchError, "step_limit raises the limit"):
            cuda().shift.configure(1, 1, on="sim", step_limit=10)(integers(999), integers(999), 999)


class Checks(Case):
    def test_a_check_follows_the_planned_entry_on_copies(self):
        y = floats(256)
        check = opencl().saxpy[1, 256].check(y, floats(256), 2.0, 256)
        self.assertRegex(str(check), r"ok: no step changes a result, in \d+ runs, .* of saxpy__plan1$")
        self.assert_equal(y, floats(256))

    def test_a_check_names_the_pass_that_a_wrong_rule_spoils(self):
        source = "kernel void k(global float *x) { x[0] = exp(x[1]); }"
        module = kopt.compile(source, "opencl", rules=["wrong: (exp ?x) => ?x"])
        with self.raises(kopt.CheckError, "the pass spmd-saturate changes a result: arg0[0] is 1.0"):
            module.k[1, 1].check(floats(2))

    def test_a_check_of_spmd(self):
        launcher = kopt.compile_file(EXAMPLES / "sum_positive.mlir").kernels[0][1, 32]
        self.assertGreater(launcher.check(floats(1), floats(32), 32).runs, 2)
