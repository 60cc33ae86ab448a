"""The GPU path, on the stand-in driver. It shows which calls kopt makes, and nothing of how a GPU takes them."""

import os
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import spy
from doubles import LIBRARIES, CupyArray, Interfaced, JaxArray, Packed, Tensor

import kopt
from support import ONE, Case, cuda, floats, opencl


def launch(threads=8, gpu=0, stream=1):
    return f"launch {threads} threads on GPU {gpu}, stream {stream}"


class Gpu(Case):
    def setUp(self):
        self.enterContext(mock.patch.dict(sys.modules, LIBRARIES))
        spy.take_log()

    def assert_saxpy(self, y, x, calls, stream=None):
        opencl().saxpy[1, 8, 0, stream](y, x, 2.0, 8)
        self.assertEqual(spy.take_log(), calls)
        self.assert_equal(y.get(), 3 * floats(8))

    def test_numpy_arrays_are_copied_there_and_back(self):
        y = floats(8)
        opencl().saxpy[1, 8](y, floats(8), 2.0, 8)
        self.assertEqual(spy.take_log(), ["allocate", "allocate", launch(), "host waits for all"])
        self.assert_equal(y, 3 * floats(8))

    def test_numpy_arrays_go_to_the_current_gpu(self):
        with spy.on_gpu(1):
            cuda().count[1, 8](np.zeros(1, np.int32))
        self.assertIn(launch(gpu=1), spy.take_log())

    def test_the_simulator_can_be_asked_for(self):
        cuda().count.configure(1, 8, on="sim")(counter := np.zeros(1, np.int32))
        self.assertEqual((counter[0], spy.take_log()), (8, []))

    def test_a_tensor_takes_one_call_on_the_current_stream(self):
        self.assert_saxpy(Tensor(floats(8)), Tensor(floats(8)), [launch(stream=70)])
        self.assert_saxpy(CupyArray(floats(8)), CupyArray(floats(8)), [launch(stream=80)])

    def test_the_callers_context_is_restored(self):
        self.assert_saxpy(Tensor(floats(8), 1), Tensor(floats(8), 1), [launch(gpu=1, stream=71)])
        self.assertEqual(spy.current_context(), 0)
        with spy.on_gpu(0):
            self.assert_saxpy(Tensor(floats(8), 1), Tensor(floats(8), 1), [launch(gpu=1, stream=71)])
            self.assertEqual(spy.current_context(), spy.FIRST_CONTEXT)

    def test_two_streams_are_ordered_both_ways(self):
        calls = ["70 waits for 80", launch(stream=70), "80 waits for 70"]
        self.assert_saxpy(Tensor(floats(8)), CupyArray(floats(8)), calls)

    def test_a_given_stream_wins(self):
        protocol = SimpleNamespace(__cuda_stream__=lambda: (0, 9))
        for stream in (9, SimpleNamespace(cuda_stream=9), SimpleNamespace(ptr=9), protocol):
            self.assert_saxpy(Tensor(floats(8)), Packed(floats(8)), [launch(stream=9)], stream)
        calls = ["9 waits for 5", launch(stream=9), "5 waits for 9"]
        self.assert_saxpy(Interfaced(floats(8), stream=5), Tensor(floats(8)), calls, 9)

    def test_the_cuda_array_interface(self):
        self.assert_saxpy(Interfaced(floats(8), stream=5), Interfaced(floats(8), stream=5), [launch(stream=5)])
        self.assert_saxpy(Interfaced(floats(8)), Interfaced(floats(8)), [launch(), "host waits for 1"])

    def test_dlpack_is_told_the_stream_wherever_it_stands(self):
        y = Packed(floats(8))
        self.assert_saxpy(y, Tensor(floats(8)), [launch(stream=70), "host waits for 70"])
        self.assertEqual(y.consumer, 70)

    def test_jax_is_written_only_through_a_pointer(self):
        y, x = JaxArray(floats(8)), JaxArray(floats(8))
        with self.raises(kopt.ArgumentError, "argument 0 (y): it is read-only"):
            opencl().saxpy[1, 8](y, x, 2.0, 8)
        opencl().saxpy[1, 8](kopt.Pointer(y.address, 32), x, 2.0, 8)
        self.assert_equal(y.get(), 3 * floats(8))

    def test_a_captured_launch_neither_allocates_nor_waits(self):
        saxpy, y, others = opencl().saxpy[1, 8], Tensor(floats(8)), [Tensor(floats(8)), JaxArray(floats(8))]
        with spy.setting("spy_capturing_stream", 70):
            for x in others:
                saxpy(y, x, 2.0, 8)
        self.assertEqual(spy.take_log(), ["capture 8 threads on GPU 0, stream 70"] * 2)

    def test_the_plan_sees_the_gpus_size_and_the_real_addresses(self):
        count = 1 << 19
        saxpy, y, x = opencl().saxpy[count // 256, 256], Tensor(floats(count)), Tensor(floats(count))
        chosen = saxpy.dry_run(y, x, 2.0, count)
        self.assertEqual((chosen.on, chosen.entry), ("cuda", "saxpy__plan1"))
        self.assertNotEqual(saxpy.dry_run(y, kopt.Pointer(x.address + 4, 4), 2.0, count).entry, chosen.entry)

        def entries(size):
            launchers = {256 << n: opencl().saxpy.configure(1 << n, 256, multiprocessors=size) for n in range(12)}
            return [launcher.dry_run(y, x, 2.0, threads).entry for threads, launcher in launchers.items()]

        self.assertEqual(entries(None), entries(132))
        self.assertNotEqual(entries(None), entries(1))
        saxpy(y, x, 2.0, count)
        self.assertEqual(spy.take_log(), [launch(chosen.grid[0] * chosen.block[0], stream=70)])
        self.assert_equal(y.get(), 3 * floats(count))

    def test_large_shared_memory_is_asked_for(self):
        x = Tensor(np.arange(4, dtype=np.int32))
        cuda().reverse[1, 4, 100_000](x)
        self.assert_equal(x.get(), [3, 2, 1, 0])

    def test_wrong_arrays_are_refused_before_any_call(self):
        y, far = Tensor(floats(8)), Interfaced(floats(8))
        cases = [
            (floats(8), "it is on the host, but argument 0 is on GPU 0"),
            (far, "it is on GPU 1, but argument 0 is on GPU 0"),
            (Interfaced(floats(8), shape=(4,), strides=(8,)), "it is not contiguous"),
            (Interfaced(floats(8), mask=y), "it has a mask"),
            (Interfaced(floats(8), data=(4096, False)), "no GPU has its address, 0x1000"),
            (Interfaced(floats(8), data=(y.address + 1, False)), "its address must be a multiple of 4"),
            (Packed(np.zeros(8)), "it holds f64, but the kernel reads it as f32"),
        ]
        for x, cause in cases:
            refusal = self.raises(kopt.ArgumentError, f"argument 1 (x): {cause}")
            with self.subTest(cause), spy.setting("spy_address_on_second_gpu", far.address), refusal:
                opencl().saxpy[1, 8](y, x, 2.0, 8)
        with self.raises(kopt.ArgumentError, "the simulator takes only arrays that are on the host"):
            opencl().saxpy.configure(1, 8, on="sim")(y, y, 2.0, 8)
        with self.raises(kopt.ArgumentError, "a check runs on the host"):
            opencl().saxpy[1, 8].check(y, y, 2.0, 8)
        self.assertEqual(spy.take_log(), [])

    def test_the_chip(self):
        self.assertIn(".target sm_90", kopt.compile(ONE, "opencl", chip="native").ptx)
        with self.raises(kopt.LaunchError, "PTX for sm_100 does not run on sm_90"):
            kopt.compile(ONE, "opencl", chip="sm_100").one[1, 1](np.zeros(1, np.int32))

    def test_a_fault_shows_at_the_next_wait(self):
        """In a child, since a fault ends the use of the driver."""
        saxpy, y = opencl().saxpy[1, 32], Tensor(floats(8))
        if (child := os.fork()) == 0:
            try:
                os.close(2)
                saxpy(y, y, 2.0, 32)
                kopt.synchronize()
            except kopt.LaunchError as error:
                os._exit(0 if "a kernel stopped on the GPU" in str(error) else 1)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
