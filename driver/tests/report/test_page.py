"""Uses reports in Chromium as a person would."""

import os
import re
import subprocess

from playwright.sync_api import expect

from browser import chromium, visit
from support import KOPT, ROOT, InFolder

COMPLEX_MULTIPLY = ROOT / "examples/complex_multiply.cl"
ROTATE = ROOT / "examples/rotate.cl"


class Report(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(chromium())
        expect.set_options(timeout=30_000)

    def setUp(self):
        super().setUp()
        self.page = self.enterContext(self.browser.new_page(viewport={"width": 1440, "height": 900}))
        self.problems = []
        self.page.on("pageerror", self.problems.append)
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("request", lambda it: it.is_navigation_request() or self.problems.append(it.url))

    def tearDown(self):
        self.assertEqual(self.problems, [])

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def open(self, *arguments, address="code", status=0, **variables):
        """Compiles with --report, opens the page, and gives kopt's output."""
        command, environment = [KOPT, *arguments, "--report=report.html"], os.environ | variables
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        self.page.goto("about:blank")
        visit(self.page, self.folder / "report.html", address)
        return done.stdout

    def source_row(self, line):
        return self.page.locator(f"#pane-source .row[data-label='{line}']")

    def lit(self, pane):
        return self.page.locator(f"#pane-{pane} .row.lit")

    def choose_pass(self, name):
        self.page.locator("#timeline").get_by_text(name, exact=True).first.click()
        expect(self.page.locator("#step-name")).to_have_text(name)

    def marked(self, kind):
        return [text.strip() for text in self.page.locator(f"#step .row.{kind}").all_text_contents()]

    def test_a_pass_shows_its_diff(self):
        self.open(COMPLEX_MULTIPLY)
        self.page.get_by_role("link", name="Passes").click()
        self.choose_pass("spmd-merge-stores")
        self.assertEqual(sum("spmd.store" in line for line in self.marked("removed")), 2)
        self.assertEqual(sum("spmd.vstore" in line for line in self.marked("added")), 1)
        expect(self.page.locator("#step-counts")).to_contain_text("spmd.vstore +1")

        self.page.get_by_role("button", name="Whole IR").click()
        expect(self.page.locator("#step .row").first).to_contain_text("module")
        self.assertEqual(self.marked("removed"), [])

        self.page.get_by_role("button", name="Diff").click()
        self.choose_pass("spmd-explain")
        expect(self.page.locator("#step")).to_contain_text("This pass changed nothing.")
        self.page.keyboard.press("ArrowDown")
        expect(self.page.locator("#step-name")).to_have_text("spmd-saturate")
        self.assertTrue(any("math.fma" in line for line in self.marked("added")))

    def test_a_diff_ignores_renumbering_but_not_a_new_operand(self):
        source = """func.func @f(%x: i32) -> i32 {
          %a = arith.muli %x, %x : i32
          %b = arith.muli %x, %x : i32
          %c = arith.addi %a, %b : i32
          %d = arith.xori %c, %x : i32
          return %d : i32
        }"""
        self.open(self.write("f.mlir", source), "--cse", address="passes/1")
        self.assertEqual(self.marked("removed"), ["%1 = arith.muli %arg0, %arg0 : i32", "%2 = arith.addi %0, %1 : i32"])
        self.assertEqual(self.marked("added"), ["%1 = arith.addi %0, %0 : i32"])

    def test_a_diff_ignores_a_constant_that_moves(self):
        source = """func.func @f(%x: i32) -> i32 {
          %a = arith.muli %x, %x : i32
          %seven = arith.constant 7 : i32
          %b = arith.xori %a, %seven : i32
          %unused = arith.subi %b, %x : i32
          return %b : i32
        }"""
        self.open(self.write("f.mlir", source), "--canonicalize", address="passes/1")
        self.assertEqual((self.marked("removed"), self.marked("added")), (["%2 = arith.subi %1, %arg0 : i32"], []))

    def test_the_steps_are_the_dumps(self):
        self.open(ROTATE, "--dump-dir=dumps", address="passes")
        cells = [step.locator("span").all_text_contents()[:2] for step in self.page.locator("#timeline .step").all()]
        dumps = sorted(path.stem for path in (self.folder / "dumps").iterdir())
        self.assertEqual(["-".join(step) for step in cells], dumps)

    def test_a_source_line_leads_to_its_code_and_back(self):
        self.open(COMPLEX_MULTIPLY)
        self.source_row(6).click()
        for pane, load, store in [
            ("spmd", "spmd.load", "store"),
            ("simt", "simt.load", "store"),
            ("ptx", "ld.global", "st.global"),
            ("machine", "LDG", "STG"),
        ]:
            lines = "\n".join(self.lit(pane).all_text_contents())
            self.assertIn(load, lines)
            self.assertNotIn(store, lines)
            expect(self.lit(pane).first).to_be_in_viewport()

        self.page.locator("#pane-ptx .row", has_text="mad.lo").first.click()
        expect(self.lit("source")).to_have_text("int i = get_global_id(0);")
        expect(self.page.locator("#entries")).to_contain_text(re.compile(r"complex_multiply\d+ registersno spills"))

    def test_the_ptx_is_the_output(self):
        output = self.open(ROTATE)
        self.assertEqual(output, subprocess.run([KOPT, ROTATE], capture_output=True, text=True).stdout)
        self.assertEqual(" ".join(self.page.locator("#pane-ptx .row").all_text_contents()).split(), output.split())

    def test_a_line_far_down_a_long_kernel_is_found(self):
        stores = "".join(f"  x[{2 * index}] = {5000 + index};\n" for index in range(300))
        self.open(self.write("long.cl", f"kernel void long_one(global int *x) {{\n{stores}}}\n"), address="code/0:291")
        expect(self.lit("source")).to_be_in_viewport()
        expect(self.lit("ptx").filter(has_text="5289")).to_be_in_viewport()

    def test_code_from_a_header_leads_to_the_header(self):
        self.write("é 1/square.h", "float square(float x) {\n  return x * x;\n}\n")
        kernel = '#include "square.h"\nkernel void k(global float *x) { *x = square(*x); }\n'
        self.open(self.write("é 1/k.cl", kernel))
        self.page.locator("#pane-machine .row", has_text="FMUL").click()
        expect(self.lit("source")).to_have_text("return x * x;")
        expect(self.lit("ptx")).to_contain_text("mul.rn.f32")

    def test_a_remark_leads_to_its_line(self):
        self.open(ROTATE, address="remarks")
        self.page.locator(".note-row", has_text="mark out restrict").first.click()
        expect(self.page.locator("#pane-source .row.lit + .remark.missed")).to_contain_text("may alias")

    def test_saturation_shows_rules_costs_and_the_extracted_nodes(self):
        self.open(ROOT / "examples/saxpy.cl", address="saturation")
        before, after = re.search(r"(\d+\.\d) → (\d+\.\d)", self.page.locator(".block").first.inner_text()).groups()
        self.assertLess(float(after), float(before))
        expect(self.page.locator("#rules")).to_contain_text("fuse-add")
        extracted = self.page.locator("#egraph .enode.extracted").all_text_contents()
        others = self.page.locator("#egraph .enode:not(.extracted)").all_text_contents()
        self.assertIn("fma", extracted)
        self.assertNotIn("mulf", extracted)
        self.assertIn("mulf", others)

    def test_spills_are_shown(self):
        loads = "".join(f"  float v{index} = x[{index}];\n" for index in range(300))
        stores = "".join(f"  x[{index}] = v{299 - index};\n" for index in range(300))
        self.open(self.write("k.cl", f"kernel void k(global volatile float *x) {{\n{loads}{stores}}}\n"))
        expect(self.page.locator("#entries")).to_contain_text(re.compile(r"spills: [1-9][\d,]* B stored"))

    def test_without_ptxas_a_note_replaces_the_machine_code(self):
        self.open(ROTATE, CUDA_HOME=str(self.folder))
        expect(self.page.locator("#machine-note")).to_contain_text("ptxas")
        expect(self.page.locator("#panes h2")).to_have_text(["spmd", "simt", "PTX"])

    def test_the_users_text_stays_text(self):
        markup = "</script><!-- <b id=mine>é</b> &amp; /* data */ /* script */"
        source = f"\ufeff// {markup}\r\nkernel void k(global int *x) {{\r\n  *x = 7;\r\n}}\r\n"
        name = '<b id=mine> "é" loc(.cl'
        self.open(self.write(name, source), "-DA=</code><b id=mine>")
        self.assertEqual(self.source_row(1).text_content(), f"// {markup}")
        expect(self.page.locator("h1")).to_have_text(name)
        expect(self.page.locator("#flags")).to_contain_text("</code><b id=mine>")
        expect(self.page.locator("#mine")).to_have_count(0)
        self.source_row(3).click()
        for pane, store in [("spmd", "spmd.store"), ("ptx", "st.global"), ("machine", "STG")]:
            expect(self.lit(pane).filter(has_text=store)).to_have_count(1)

    def test_a_refused_input_shows_its_error(self):
        self.open(self.write("k.cl", "int f(int);\nkernel void k(global int *x) {\n  *x = f(1);\n}\n"), status=1)
        expect(self.page.locator("#pane-source .row[data-label='3'] + .remark.error")).to_contain_text("'f'")

        self.open(self.write("k.cl", "kernel void k() { oops }\n"), status=1)
        expect(self.page.locator("#failure")).to_contain_text("undeclared identifier 'oops'")
        for view in ["passes", "remarks", "saturation"]:
            visit(self.page, self.folder / "report.html", view)

    def test_light_and_dark(self):
        self.open(ROTATE)
        body, light, dark = self.page.locator("body"), "rgb(242, 243, 246)", "rgb(15, 18, 23)"
        expect(body).to_have_css("background-color", light)
        self.page.emulate_media(color_scheme="dark")
        expect(body).to_have_css("background-color", dark)
        self.page.get_by_label("Switch between light and dark").click()
        expect(body).to_have_css("background-color", light)
