"""The Time view says which entry is faster, why, and when it is chosen."""

import re

from playwright.sync_api import expect

from browser import wait_until_shown
from reader import SAXPY, InBrowser

PLAN = "--plan=plan.json"
TRANSPOSE = """kernel void turn(global float *out, global const float *in, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < w && y < h) out[x * h + y] = in[y * w + x];
}
"""


class Time(InBrowser):
    def chosen(self):
        return self.page.locator(".time-row", has=self.page.locator(".tag", has_text="chosen"))

    def test_the_chart_shows_the_faster_entry_and_those_that_lost(self):
        self.open(self.write("k.cl", TRANSPOSE), PLAN, address="time")
        expect(self.page.locator("#launch-sizes")).to_contain_text("not measured")
        general = self.page.locator(".time-row").first
        expect(general.locator(".bound")).to_have_text("L2 bandwidth")
        expect(self.chosen().locator(".entry-name")).to_have_text("turn__plan1")
        expect(self.chosen().locator(".bound")).to_have_text("DRAM bandwidth")
        staged = self.page.locator("a.time-row", has_text="transposes through shared memory")
        expect(staged.locator(".how")).to_contain_text("the launch covers w")
        widths = [row.locator(".bar").bounding_box()["width"] for row in (self.chosen(), general)]
        self.assertLess(widths[0], widths[1] / 2)
        expect(self.page.locator(".time-row.lost").first).to_be_visible()
        self.assertIn("turn\tturn__plan1\t", self.copy_pane("#time"))

        self.chosen().click()
        wait_until_shown(self.page, "code")
        card = self.page.locator("#entries .entry[aria-current='true']")
        expect(card).to_contain_text(re.compile(r"turn__plan1.*0\.\d\d\u00d7 time"))

    def test_the_launch_decides_and_is_in_the_address(self):
        self.open(SAXPY, PLAN, address="time")
        expect(self.chosen().locator(".entry-name")).to_have_text("saxpy__plan1")
        self.press("odd sizes")
        self.page.reload()
        expect(self.chosen().locator(".entry-name")).to_have_text("saxpy__plan2")
        expect(self.page.locator(".time-row", has_text="saxpy__plan1")).to_contain_text("does not apply")
        self.page.go_back()
        expect(self.chosen().locator(".entry-name")).to_have_text("saxpy__plan1")

    def test_without_a_plan_it_names_the_flag(self):
        self.open(SAXPY, address="time")
        expect(self.page.locator("#charts")).to_contain_text("--plan")
