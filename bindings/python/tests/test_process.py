"""The package as a guest among threads, processes and signals."""

import multiprocessing
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import kopt
from support import ONE, Case, cuda, floats, opencl


def compile_and_launch(number):
    x = np.zeros(1, np.int32)
    module = kopt.compile("kernel void k(global int *x) { *x = N; }", "opencl", defines={"N": number}, cache=False)
    module.k.configure(1, 1, on="sim")(x)
    return int(x[0])


def launch(launcher):
    launcher(y := floats(4), floats(4), 2.0, 4)
    return y.tolist()


class Guest(Case):
    def assert_releases_the_gil(self, work):
        """With no forced switch, the other thread gets its turn only if `work` gives it."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        ticks, stop = [], threading.Event()

        def tick():
            while not stop.wait(0.001):
                ticks.append(time.monotonic())

        sys.setswitchinterval(100)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(tick)
            start = time.monotonic()
            try:
                work()
            finally:
                end = time.monotonic()
                stop.set()
        self.assertGreater(sum(start < tick < end for tick in ticks), 3)

    def test_long_work_releases_the_gil(self):
        saxpy, y, x = opencl().saxpy, floats(1 << 21), floats(1 << 21)
        self.assert_releases_the_gil(lambda: kopt.compile("#if 1\n#endif\n" * 200_000 + ONE, "opencl", cache=False))
        self.assert_releases_the_gil(lambda: saxpy.configure(1 << 13, 256, on="sim")(y, x, 2.0, len(y)))
        self.assert_releases_the_gil(lambda: saxpy[1, 32].check(y[:32], x[:32], 2.0, 32))

    def test_threads_compile_beside_a_threaded_blas(self):
        matrix = np.ones((300, 300))
        with ThreadPoolExecutor(4) as pool:
            numbers = pool.map(compile_and_launch, range(6))
            products = [(matrix @ matrix)[0, 0] for _ in range(10)]
            self.assertEqual((list(numbers), products), (list(range(6)), [300] * 10))

    def test_workers_compile_and_take_pickles(self):
        launcher = opencl().saxpy.configure(1, 4, on="sim")
        for method in ("fork", "spawn"):
            with self.subTest(method), multiprocessing.get_context(method).Pool(2) as pool:
                self.assertEqual(pool.map_async(compile_and_launch, [1, 2]).get(60), [1, 2])
                self.assertEqual(pool.apply_async(launch, [launcher]).get(60), [0, 3, 6, 9])

    def test_a_signal_stops_the_simulator(self):
        def interrupt(*_):
            raise KeyboardInterrupt

        endless, counter = cuda().count.configure(1 << 30, 32, on="sim"), np.zeros(1, np.int32)
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
        with self.assertRaises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            endless(counter)
        self.assertEqual(counter[0], 0)

    def test_compiling_starts_no_process(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        kopt.compile("__global__ void k(float *x) { *x = expf(*x); }", "cuda", cache=False)
        kopt.compile("kernel void k(global float *x) { *x = lgamma(*x); }", "opencl", cache=False)
        self.assertEqual(resource.getrusage(resource.RUSAGE_CHILDREN), before)

    def test_the_library_hides_its_llvm_and_needs_no_libpython(self):
        def output(*command):
            return subprocess.check_output([*command, kopt._native.__file__], text=True)

        self.assertEqual(output("nm", "-D", "--defined-only", "--format=just-symbols").split(), ["PyInit__native"])
        self.assertNotIn("libpython", output("readelf", "--dynamic"))
