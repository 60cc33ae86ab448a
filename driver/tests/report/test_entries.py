"""Modules with several entries: the chosen one holds everywhere, and everything names its entry."""

import re

from playwright.sync_api import expect

from browser import wait_until_shown
from reader import PANES, ROTATE, SAXPY, InBrowser

PLAN = "--plan=plan.json"
GENERAL, PLAN1 = "blend", "blend__plan1"
BLEND = """kernel void blend(global float *out, global const float *a, global const float4 *b) {
  int i = get_global_id(0);
  float y = a[i];
  float x = out[i];
  global const float *w = (global const float *)b;
  out[i] = x * w[0] + y * w[1] + w[2] * w[3];
}
"""
DEFINITION = re.compile(r"(?:func @|\.entry |^)(\w+)(?:\(|:$)", re.MULTILINE)


class Entries(InBrowser):
    def assert_panes_show(self, entry, functions=None):
        """Each pane of the Code view has this label, and the code of these functions alone."""
        expect(self.page.locator("#panes .entry-name")).to_have_text([entry] * len(PANES))
        for pane in PANES:
            self.assertEqual(sorted(DEFINITION.findall(self.copy_pane(f"#pane-{pane}"))), functions or [entry])

    def test_the_chosen_entry_holds_in_every_pane(self):
        self.open(self.write("k.cl", BLEND), PLAN)
        self.source_row(3).click()
        self.assert_panes_show(GENERAL)
        self.assertNotIn(".v4", "".join(self.lit("ptx").all_text_contents()))

        self.choose_entry(PLAN1)
        self.source_row(4).click()
        self.page.reload()
        self.assert_panes_show(PLAN1)
        self.assertIn(".v4", "".join(self.lit("ptx").all_text_contents()))
        self.assertIn(".128", "".join(self.lit("machine").all_text_contents()))

        self.go_to("Passes")
        for step, entry in [("spmd-saturate", PLAN1), ("llvm", PLAN1), ("ptx", PLAN1), ("spmd-unroll", GENERAL)]:
            self.choose_pass(step)
            self.press("Whole IR")
            expect(self.page.locator("#step-entry")).to_have_text(entry)
            self.assertEqual(re.findall(r"(?:@|\.entry )(blend\w*)\(", self.copy_pane("#step")), [entry])
        self.go_to("Code")
        self.assert_panes_show(PLAN1)
        self.choose_entry("All")
        self.assert_panes_show("all entries", [GENERAL, PLAN1])
        self.page.go_back()
        self.assert_panes_show(PLAN1)

    def test_a_remark_names_its_entry_and_leads_to_it(self):
        self.open(self.write("k.cl", BLEND), PLAN)
        wide_load = "4 elements of a into one 16-byte load"
        expect(self.page.locator(".remark", has_text=wide_load)).to_have_count(0)
        expect(self.page.locator(".remark", has_text="4 elements of b").locator(".where")).to_have_text(
            f"in {GENERAL}, {PLAN1}"
        )
        self.go_to("Remarks")
        row = self.page.locator(".note-row", has_text=wide_load)
        expect(row.locator(".where")).to_have_text(PLAN1)
        row.click()
        wait_until_shown(self.page, "code")
        self.assert_panes_show(PLAN1)
        expect(self.page.locator(".remark", has_text=wide_load).locator(".where")).to_have_text(f"in {PLAN1}")
        expect(self.page.locator(".remark", has_text="coarsened as")).to_have_count(1)

    def test_a_line_of_another_kernel_chooses_that_kernel(self):
        first = "kernel void first(global int *x) {\n  *x = 1;\n}\n"
        self.open(self.write("k.cl", first + first.replace("first", "second")))
        self.assert_panes_show("first")
        self.source_row(5).click()
        self.assert_panes_show("second")
        self.choose_entry("first")
        self.assert_panes_show("first")
        expect(self.lit("source")).to_contain_text("first")

    def test_entries_with_long_names_fit_at_1280_pixels(self):
        source = SAXPY.read_text().replace("void saxpy", "void scale_and_add_in_single_precision") + ROTATE.read_text()
        self.open(self.write("k.cl", source), PLAN)
        cards = self.page.locator("#entries .entry").all()
        self.assertGreater(len(cards), 4)
        for card in [*cards, self.page.locator("#pane-switches")]:
            expect(card).to_be_in_viewport(ratio=0.99)
            self.assertTrue(card.evaluate("card => card.scrollWidth <= card.clientWidth"))
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 1280)
