"""Compiling, and what a module tells of it."""

import contextlib
import doctest
import os
import pickle
import re
import subprocess
import sys

import numpy as np

import kopt
from support import EXAMPLES, FOLDER, ONE, Case, cuda, opencl


class Compiling(Case):
    def test_the_documented_examples_run(self):
        self.assertEqual(doctest.testmod(kopt), (0, 6))
        for page in ("README.md", "docs/python.md"):
            example, names = re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / page).read_text(), re.DOTALL)[0], {}
            with contextlib.redirect_stdout(None):
                exec(example, names)
            self.assert_equal(names["y"], 2 * names["x"] + 1)

    def test_headers_come_from_memory(self):
        source, x = '#include "n.h"\n__global__ void k(T *x) { *x = N + M; }', np.zeros(1, np.int32)
        kopt.compile(source, "cuda", headers={"n.h": "#define M 3"}, defines={"N": 4, "T": "int"}).k[1, 1](x)
        self.assertEqual(x[0], 7)

    def test_options_shape_the_code(self):
        source = "kernel void k(global float *x) { *x = x[1] * x[2] + N + ON; }"
        ptx = kopt.compile(source, "opencl", chip="sm_90", fp="strict", defines={"N": 3, "ON": True}, std="CL2.0").ptx
        self.assertIn(".target sm_90", ptx)
        self.assertIn("0f40400000", ptx)
        self.assertNotIn("fma", ptx)

    def test_wrong_options_are_named(self):
        for kind, text, options in [
            (TypeError, "chips: there is no such option", {"chips": "sm_90"}),
            (ValueError, "chip: ", {"chip": "sm_1"}),
            (TypeError, "plan: ", {"plan": "yes"}),
            (ValueError, "max_registers: 0 is not from 1 to 255", {"max_registers": 0}),
            (ValueError, "clang_flags: '-fplugin=x' is none of", {"clang_flags": ["-fplugin=x"]}),
        ]:
            with self.subTest(text), self.raises(kind, text):
                kopt.compile(ONE, "opencl", **options)
        with self.raises(ValueError, "the language is 'c'"):
            kopt.compile(ONE, "c")
        with self.raises(TypeError, "compile_file takes a path"):
            kopt.compile(FOLDER / "kernels.cu", "cuda")
        with self.assertRaises(FileNotFoundError):
            kopt.compile_file(FOLDER / "absent.cu")

    def test_a_refusal_has_its_place(self):
        with self.raises(kopt.CompileError, "k.cl:2:3: error: use of undeclared identifier 'x'") as caught:
            kopt.compile("kernel void k() {\n  x = 1;\n}", "opencl", name="k.cl")
        self.assertEqual(str(caught.exception).count("undeclared"), 1)
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(copy.diagnostics[0].place, kopt.Place("k.cl", 2, 3))
        with self.raises(kopt.CompileError, "<source>:1:1: error: "):
            kopt.compile("nonsense", "mlir")

    def test_a_missing_clang_is_a_refusal(self):
        with self.raises(kopt.CompileError, "cannot run /nowhere/clang"):
            kopt.compile(ONE, "opencl", clang="/nowhere/clang")

    def test_keep_going_warns_of_what_it_leaves_out(self):
        source = ONE + "\nint absent(void); kernel void two(global int *x) { *x = absent(); }"
        with self.assertWarnsRegex(kopt.CompileWarning, "absent") as caught:
            module = kopt.compile(source, "opencl", keep_going=True)
        self.assertEqual([kernel.name for kernel in module], ["one"])
        self.assertEqual(caught.filename, __file__)

    def test_a_pipe_is_read_once(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        os.write(writing, ONE.encode())
        os.close(writing)
        self.assertIn("one", kopt.compile_file(f"/dev/fd/{reading}", language="opencl"))

    def test_headers_are_found_again_from_another_folder(self):
        with contextlib.chdir(EXAMPLES):
            module = kopt.compile("#include <saxpy.cl>", "opencl", includes=".")
        self.assertEqual(module.steps[-1].text, module.ptx)

    def test_files_are_linked(self):
        folder, x = self.scratch(), np.array([21], np.int32)
        (folder / "k.cl").write_text("int twice(int); kernel void k(global int *x) { *x = twice(*x); }")
        (folder / "twice.cl").write_text("int twice(int x) { return 2 * x; }")
        kopt.compile_file(folder / "k.cl", folder / "twice.cl").k[1, 1](x)
        self.assertEqual(x[0], 42)


class Modules(Case):
    def test_kernels_are_found_by_either_name(self):
        kernel = cuda()["scale<double>"]
        self.assertIs(cuda()[kernel.symbol], kernel)
        self.assertEqual(str(kernel), "scale<double>(x: global f64*, factor: f64)")
        self.assertEqual(kernel.signature["parameters"][1]["name"], "factor")
        self.assertIn("shift", cuda())
        self.assertIn("shift", dir(cuda()))
        with self.raises(AttributeError, "several kernels are named 'scale'; choose from: scale<float>, scale<double>"):
            _ = cuda().scale
        with self.raises(KeyError, "there is no kernel 'saxby'; choose from: saxpy"):
            opencl()["saxby"]

    def test_the_plan_lists_the_entries(self):
        (planned,) = opencl().plan["kernels"]
        self.assertEqual(opencl().saxpy.entries, ("saxpy", *(entry["name"] for entry in planned["entries"])))
        self.assertIn(".entry saxpy__plan1(", opencl().ptx)
        self.assertIsNone(kopt.compile(ONE, "opencl", plan=False).plan)

    def test_remarks_steps_and_report(self):
        fusion = next(remark for remark in opencl().remarks if remark.topic == "fusion")
        self.assertEqual((fusion.place.line, fusion.missed), (5, False))
        steps = opencl().steps
        self.assertEqual((steps[0].name, steps[-1].text), ("input", opencl().ptx))
        self.assertIn("spmd.load", next(step.text for step in steps if step.name == "spmd-saturate"))
        report, path = opencl().report, self.scratch() / "report.html"
        self.assertRegex(report._repr_html_(), r'^<iframe [^<>]* srcdoc="[^"<>]*"></iframe>$')
        report.save(path)
        self.assertIn("saxpy", path.read_text())


class Command(Case):
    def run_command(self, *words, **keywords):
        return subprocess.run(words, capture_output=True, check=False, timeout=60, **keywords)

    def test_it_is_the_same_compiler(self):
        finished = self.run_command("kopt", EXAMPLES / "saxpy.cl", f"--plan={self.scratch()}/plan.json")
        self.assertEqual((finished.returncode, finished.stdout.decode()), (0, opencl().ptx))

    def test_it_has_the_commands_statuses(self):
        self.assertEqual(self.run_command(sys.executable, "-m", "kopt", "--chip=sm_1").returncode, 2)
        self.assertEqual(self.run_command("kopt", input=b"nonsense").returncode, 1)

    def test_it_isolates_a_reader_by_starting_itself(self):
        source = b'target triple = "nvptx64-nvidia-cuda"\ndefine ptx_kernel void @k() { ret void }'
        self.assertIn(b".entry k(", self.run_command("kopt", "-x", "llvm", input=source).stdout)
