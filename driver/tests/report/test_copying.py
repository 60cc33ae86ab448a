"""What the clipboard holds after a copy button, a drag or Ctrl+A."""

import subprocess

from playwright.sync_api import expect

from reader import COMPLEX_MULTIPLY, ROTATE, InBrowser, long_kernel
from support import KOPT

SOURCE = """kernel void k(global float *x,
              float a) {
\tx[0] = a * x[0] + 1;

  x[1] = a * x[1] + 2;
}
"""
LINES = SOURCE.splitlines(keepends=True)

CSE = """func.func @f(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %c = arith.addi %a, %b : i32
  return %c : i32
}"""
CSE_DIFF = """ module {
   func.func @f(%arg0: i32) -> i32 {
     %0 = arith.muli %arg0, %arg0 : i32
-    %1 = arith.muli %arg0, %arg0 : i32
-    %2 = arith.addi %0, %1 : i32
+    %1 = arith.addi %0, %0 : i32
     return %1 : i32
   }
 }
"""

# The point just inside the character at an offset in an element's last text.
POINT = """(element, offset) => {
  const range = new Range(), text = [...element.childNodes].findLast(node => node.data?.length > offset);
  range.setStart(text, offset);
  range.setEnd(text, offset + 1);
  const { x, y, height } = range.getBoundingClientRect();
  return [x + 1, y + height / 2];
}"""


class Copying(InBrowser):
    def copy(self):
        self.page.evaluate("navigator.clipboard.writeText('nothing was copied')")
        self.page.keyboard.press("Control+c")
        return self.page.evaluate("navigator.clipboard.readText()")

    def drag(self, start, end):
        """Selects with the mouse, and gives what Ctrl+C then copies."""
        self.page.evaluate("getSelection().empty()")
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()
        return self.copy()

    def at(self, row, offset):
        return row.evaluate(POINT, offset)

    def right_of(self, row):
        box = row.bounding_box()
        return box["x"] + 400, box["y"] + box["height"] / 2

    def test_a_drag_gives_its_exact_text(self):
        self.open(self.write("k.cl", SOURCE))
        row = self.source_row
        expect(self.page.locator("#pane-source .row[data-label='3'] + .remark")).to_be_visible()
        address = self.page.url
        self.assertEqual(self.drag(self.at(row(1), 0), self.right_of(row(5))), "".join(LINES[:5]).rstrip("\n"))
        self.assertEqual(self.drag(self.right_of(row(5)), self.at(row(3), 0)), "".join(LINES[2:5]).rstrip("\n"))
        self.assertEqual(self.drag(self.at(row(3), 8), self.at(row(5), 6)), "a * x[0] + 1;\n\n  x[1]")
        self.assertEqual(self.drag(self.at(row(1), 7), self.at(row(1), 11)), "void")
        self.assertEqual(self.drag(self.right_of(row(4)), self.right_of(row(6))), "".join(LINES[3:]).rstrip("\n"))
        self.assertEqual(self.page.url, address)

    def test_a_drag_into_another_pane_takes_nothing_from_it(self):
        self.open(self.write("k.cl", SOURCE))
        box = self.page.locator("#pane-ptx .listing").bounding_box()
        copied = self.drag(self.at(self.source_row(5), 0), (box["x"] + 150, box["y"] + 100))
        self.assertEqual(copied.rstrip("\n"), "".join(LINES[4:]).rstrip("\n"))

    def test_a_remark_can_be_copied_alone(self):
        self.open(self.write("k.cl", SOURCE))
        remark = self.page.locator(".remark", has_text="fused a product").first
        self.assertEqual(self.drag(self.at(remark, 0), self.at(remark, 15)), "fused a product")

    def test_a_diff_keeps_its_signs(self):
        self.open(self.write("f.mlir", CSE), "--cse", address="passes/1")
        self.assertEqual(self.copy_pane("#step"), CSE_DIFF)
        removed, added = self.page.locator("#step .removed.row").first, self.page.locator("#step .added.row")
        self.assertEqual(self.drag(self.at(removed, 0), self.right_of(added)), "\n".join(CSE_DIFF.split("\n")[3:6]))
        self.assertEqual(self.drag(self.at(added, 9), self.at(added, 19)), "arith.addi")
        self.press("Whole IR")
        after = "".join(line[1:] for line in CSE_DIFF.splitlines(keepends=True) if line[0] != "-")
        self.assertEqual(self.copy_pane("#step"), after)

    def test_a_fold_is_copied_as_it_is_shown(self):
        self.open(COMPLEX_MULTIPLY, address="passes")
        self.choose_pass("spmd-merge-stores")
        self.assertRegex(self.copy_pane("#step"), r"^@@ \d+ unchanged lines @@\n ")
        self.page.locator("#step summary").first.click()
        self.assertRegex(self.copy_pane("#step"), r"^ module")

    def test_select_all_takes_one_pane_to_its_end(self):
        source = long_kernel(300)
        self.open(self.write("long.cl", source))
        self.page.keyboard.press("Control+a")
        self.assertEqual(self.copy(), source)
        self.page.locator("#pane-ptx .listing").click()
        self.page.keyboard.press("Control+a")
        output = subprocess.run([KOPT, self.folder / "long.cl"], capture_output=True, text=True).stdout
        self.assertEqual(self.copy().split(), output.split())

        self.go_to("Passes")
        self.page.get_by_label("Search every pass").fill("store")
        self.page.keyboard.press("Control+a")
        self.assertEqual(self.copy(), "store")

    def test_each_pane_has_a_copy_button(self):
        source = ROTATE.read_text().replace("\n", "\r\n")
        output = self.open(self.write("k.cl", source))
        self.assertEqual(self.copy_pane("#pane-source"), source)
        self.assertEqual(self.copy_pane("#pane-ptx").split(), output.split())
        self.assertIn("spmd.vload", self.copy_pane("#pane-spmd"))
        self.assertIn("simt.load", self.copy_pane("#pane-simt"))
        self.assertRegex(self.copy_pane("#pane-machine"), r"^rotate2d:\n(?s:.*)  EXIT\n")
        self.go_to("Passes")
        self.assertRegex(self.copy_pane("#timeline-head"), r"^00\tinput\t[\d.]+\t\d+\n01\t")
        self.go_to("Remarks")
        self.assertRegex(self.copy_pane("#remarks"), r"^line 7\tmissed\tcoalescing\t.*\trotate2d\n")
        self.go_to("Saturation")
        self.assertRegex(self.copy_pane("#blocks-head"), r"^line 5\trotate2d\t[\d.]+\t[\d.]+\n")
        self.assertRegex(self.copy_pane("#rules-head"), r"(?m)^fuse\S*\t\d+$")

    def test_the_button_works_where_the_page_has_no_clipboard_object(self):
        self.open(self.write("k.cl", SOURCE))
        self.page.evaluate("Object.defineProperty(navigator, 'clipboard', { configurable: true, value: undefined })")
        self.page.locator("#pane-source .copy").click()
        self.page.evaluate("delete navigator.clipboard")
        self.assertEqual(self.page.evaluate("navigator.clipboard.readText()"), SOURCE)
