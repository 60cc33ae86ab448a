"""The report's views, on what they show of a compilation."""

import re
import subprocess

from playwright.sync_api import expect

from reader import COMPLEX_MULTIPLY, ROTATE, InBrowser, long_kernel
from support import KOPT


class Report(InBrowser):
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
        self.open(self.write("long.cl", long_kernel(300)), address="code/0:291")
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

    def test_code_is_coloured_as_it_scrolls_into_view(self):
        self.open(self.write("long.cl", long_kernel(300)))
        word = "range => range.startContainer.data.slice(range.startOffset, range.endOffset)"
        words = f"Array.from(CSS.highlights.get('number') ?? [], {word})"
        self.page.wait_for_function(f"() => {words}.includes('5000')")
        self.assertNotIn("5290", self.page.evaluate(words))
        self.source_row(292).scroll_into_view_if_needed()
        self.page.wait_for_function(f"() => {words}.includes('5290')")

    def test_light_and_dark(self):
        self.open(ROTATE)
        body, light, dark = self.page.locator("body"), "rgb(242, 243, 246)", "rgb(15, 18, 23)"
        expect(body).to_have_css("background-color", light)
        self.page.emulate_media(color_scheme="dark")
        expect(body).to_have_css("background-color", dark)
        self.page.get_by_label("Switch between light and dark").click()
        expect(body).to_have_css("background-color", light)
