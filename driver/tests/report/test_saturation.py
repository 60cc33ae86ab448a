"""The Saturation view and its e-graph."""

import re

from playwright.sync_api import expect

from browser import wait_until_shown
from reader import GEMM_TILED, InBrowser


class Saturation(InBrowser):
    def open_gemm(self, line):
        self.open(GEMM_TILED, address="saturation")
        block = self.page.locator(".block", has_text=f"line {line} ")
        block.click()
        expect(block).to_have_attribute("aria-current", "true")
        wait_until_shown(self.page)

    def width(self):
        return self.page.locator("#egraph svg").bounding_box()["width"]

    def assert_fits(self):
        frame, drawing = (self.page.locator(it).bounding_box() for it in ["#egraph", "#egraph svg"])
        for start, side in [("x", "width"), ("y", "height")]:
            self.assertGreaterEqual(drawing[start], frame[start])
            self.assertLessEqual(drawing[start] + drawing[side], frame[start] + frame[side])

    def test_it_shows_rules_costs_and_the_extracted_nodes(self):
        source = "kernel void k(global float *y, float a, float b) {\n  float p = a * b;\n  *y = p + a;\n}\n"
        self.open(self.write("k.cl", source), "--fp=fast", address="saturation")
        before, after = re.search(r"(\d+\.\d) → (\d+\.\d)", self.page.locator(".block").first.inner_text()).groups()
        self.assertLess(float(after), float(before))
        expect(self.page.locator("#rules")).to_contain_text("fuse-add")
        extracted = self.page.locator("#egraph .enode.extracted").all_text_contents()
        others = self.page.locator("#egraph .enode:not(.extracted)").all_text_contents()
        self.assertIn("fma", extracted)
        self.assertNotIn("mulf", extracted)
        self.assertIn("mulf", others)

    def test_a_main_loop_is_drawn_with_the_sources_names(self):
        self.open_gemm(11)
        self.assertGreater(int(self.page.locator("#egraph-size").inner_text().split()[0]), 200)
        self.assert_fits()
        expect(self.page.locator("#egraph .chosen .caption")).to_have_text("sum")
        self.assertLessEqual({"ta[ly][p]", "tb[p][lx]"}, set(self.page.locator(".caption").all_text_contents()))
        options = self.page.locator("#egraph-value optgroup[label='In the source'] option").all_text_contents()
        names = {option.split(":")[0] for option in options}
        self.assertLessEqual({"t", "lx", "col", "row * k + t", "(t + ly) * n", "a[row * k + t + lx]"}, names)

    def test_the_drawing_fits_however_much_is_drawn(self):
        self.open_gemm(7)
        values = self.page.locator("#egraph .eclass")
        self.assertGreater(self.page.locator("#egraph .enode rect").first.bounding_box()["height"], 17)
        self.assert_fits()
        while self.page.get_by_role("button", name="More").is_enabled():
            before = values.count()
            self.press("More")
            self.assertGreater(values.count(), before)
            self.assert_fits()
        expect(self.page.locator("#egraph-part")).to_have_text(f"{values.count()} of {values.count()} values")
        self.page.set_viewport_size({"width": 1000, "height": 500})
        expect(self.page.locator("#egraph svg")).to_be_in_viewport(ratio=1)

    def test_the_part_around_a_chosen_value_is_drawn(self):
        self.open_gemm(7)
        while self.page.get_by_role("button", name="Fewer").is_enabled():
            self.press("Fewer")
        values, chosen = self.page.locator("#egraph .eclass"), self.page.locator("#egraph .chosen")
        expect(values).to_have_count(4)
        self.assertGreater(self.page.locator("#egraph .badge").count(), 0)

        option = self.page.locator("#egraph-value option", has_text="block_id y").first
        self.page.get_by_label("Around").select_option(option.get_attribute("value"))
        expect(chosen).to_contain_text("block_id y")
        values.filter(has_text="muli").first.click()
        expect(chosen).to_contain_text("muli")
        self.page.go_back()
        expect(chosen).to_contain_text("block_id y")
        self.page.reload()
        expect(chosen).to_contain_text("block_id y")
        expect(values).to_have_count(4)

    def test_zoom_keeps_the_chosen_value_in_view_and_a_drag_pans(self):
        self.open_gemm(7)
        fitted, frame, chosen = self.width(), self.page.locator("#egraph"), self.page.locator("#egraph .chosen")
        self.press("Zoom in")
        frame.hover()
        self.page.keyboard.down("Control")
        self.page.mouse.wheel(0, -100)
        self.page.keyboard.up("Control")
        expect(self.page).to_have_url(re.compile("zoom=2$"))
        self.page.reload()
        expect(chosen).to_be_in_viewport(ratio=0.9)
        self.assertAlmostEqual(self.width(), 2 * fitted, delta=1)

        address, before = self.page.url, chosen.bounding_box()
        direction = 1 if frame.evaluate("frame => frame.scrollTop") > 60 else -1
        x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x, y + 50 * direction, steps=5)
        self.page.mouse.up()
        self.assertAlmostEqual(chosen.bounding_box()["y"], before["y"] + 50 * direction, delta=2)
        self.assertEqual(self.page.url, address)
        self.press("Fit")
        self.assert_fits()
