"""The address holds what is shown, so history, reloading and links work."""

import re

from playwright.sync_api import expect

from browser import visit, wait_until_shown
from reader import ROTATE, InBrowser


class Addresses(InBrowser):
    def reload(self):
        self.page.reload()
        wait_until_shown(self.page)

    def test_back_and_forward_go_through_steps(self):
        self.open(ROTATE)
        self.go_to("Passes")
        name = self.page.locator("#step-name")
        expect(name).to_have_text("spmd-saturate")
        self.choose_pass("spmd-merge-stores")
        self.page.go_back()
        expect(name).to_have_text("spmd-saturate")
        self.page.go_back()
        expect(self.page.locator("#pane-source")).to_be_visible()
        self.page.go_forward()
        self.page.go_forward()
        expect(name).to_have_text("spmd-merge-stores")

    def test_a_step_survives_another_view_and_a_reload(self):
        self.open(ROTATE, address="passes/4")
        name = self.page.locator("#step-name").inner_text()
        self.go_to("Code")
        self.go_to("Passes")
        self.reload()
        expect(self.page.locator("#step-name")).to_have_text(name)
        expect(self.page).to_have_url(re.compile(r"#passes/4\b"))

    def test_a_block_survives_back_another_view_and_a_reload(self):
        self.open(ROTATE, address="saturation")
        first, second = self.page.locator(".block").nth(0), self.page.locator(".block").nth(1)
        second.click()
        expect(second).to_have_attribute("aria-current", "true")
        self.page.go_back()
        expect(first).to_have_attribute("aria-current", "true")
        second.click()
        expect(second).to_have_attribute("aria-current", "true")
        self.go_to("Code")
        self.go_to("Saturation")
        self.reload()
        expect(second).to_have_attribute("aria-current", "true")

    def test_back_returns_to_the_line_that_was_clicked_before(self):
        self.open(ROTATE)
        for line in [5, 5, 6]:
            self.source_row(line).click()
        self.page.keyboard.press("ArrowDown")
        expect(self.lit("source")).to_have_attribute("data-label", "7")
        self.page.go_back()
        expect(self.lit("source")).to_have_attribute("data-label", "5")
        expect(self.lit("ptx").first).to_have_attribute("data-origin", "0:5")
        self.page.go_back()
        expect(self.lit("source")).to_have_attribute("data-label", "7")

    def test_every_switch_survives_a_reload(self):
        self.write("half.h", "float half_of(float x) { return x / 2; }\n")
        self.open(self.write("k.cl", f'#include "half.h"\n{ROTATE.read_text().replace("c * in[i]", "half_of(in[i])")}'))
        self.source_row(6).click()
        self.press("simt")
        self.page.get_by_label("Only missed").check()
        self.page.get_by_label("File").select_option(index=1)
        self.reload()
        expect(self.page.locator("#panes h2:visible")).to_have_text(["spmd", "PTX", "Machine code"])
        expect(self.page.get_by_label("Only missed")).to_be_checked()
        expect(self.source_row(1)).to_contain_text("float half_of")
        expect(self.lit("ptx").first).to_have_attribute("data-origin", "0:6")

        self.go_to("Passes")
        self.press("Whole IR")
        self.page.get_by_label("Only changes").check()
        self.page.get_by_label("Search every pass").fill("%1 = a&b+c#?/")
        self.reload()
        expect(self.page.get_by_role("button", name="Whole IR")).to_have_attribute("aria-pressed", "true")
        expect(self.page.get_by_label("Only changes")).to_be_checked()
        expect(self.page.get_by_label("Search every pass")).to_have_value("%1 = a&b+c#?/")
        expect(self.page.locator("#step .row.lit").first).to_have_attribute("data-origin", "0:6")

        self.go_to("Remarks")
        self.page.get_by_role("button", name="fusion").click()
        self.reload()
        self.assertEqual(set(self.page.locator(".note-row > :nth-child(2)").all_text_contents()), {"fusion"})

    def test_a_mistyped_address_gives_way_to_the_defaults(self):
        self.open(ROTATE, address="passes")
        step = self.page.url.split("#")[1]
        for typed, shown in [
            ("passes/9999", step),
            ("passes/-1?entry=none&line=%", step),
            ("code/7:1?other=1", "code/0:7"),
            ("remarks/constructor", "remarks"),
            ("saturation/1?zoom=1e9&size=0", "saturation/1"),
        ]:
            self.page.goto("about:blank")
            visit(self.page, self.folder / "report.html", typed)
            self.assertEqual(self.page.url.split("#")[1], shown)
