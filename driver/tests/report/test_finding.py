"""Finding code: by the browser's find bar, by the search across passes, and by the steppers."""

import re

from playwright.sync_api import expect

from browser import chromium, wait_until_shown
from reader import COMPLEX_MULTIPLY, GEMM_TILED, PANES, InBrowser, long_kernel
from window import virtual_display, xdotool


class FindBar(InBrowser):
    @classmethod
    def launch(cls):
        cls.display = cls.enterClassContext(virtual_display())
        return chromium(cls.display)

    def find(self, text):
        window = xdotool(self.display, "search", "--sync", "--onlyvisible", "--name", "kopt report").split()[0]
        xdotool(self.display, "windowfocus", "--sync", window)
        # The page loses the focus once the bar is ready for keys.
        self.page.context.new_cdp_session(self.page).send("Emulation.setFocusEmulationEnabled", {"enabled": False})
        xdotool(self.display, "mousemove", "--window", window, "500", "400", "key", "ctrl+f")
        self.page.wait_for_function("() => !document.hasFocus()")
        xdotool(self.display, "type", text)

    def close_on(self, row):
        """Closes the bar, which selects its match. That must be in this row."""
        expect(row).to_be_in_viewport()
        xdotool(self.display, "key", "Escape")
        selected = "row => !getSelection().isCollapsed && row.contains(getSelection().anchorNode)"
        self.page.wait_for_function(selected, arg=row.element_handle())

    def test_each_enter_goes_to_the_next_match_in_a_long_pane(self):
        source = re.sub(r"= 5[135]00;", r"\g<0> // zebra", long_kernel(600))
        self.open(self.write("long.cl", source))
        self.find("zebra")
        for line in [102, 302]:
            expect(self.source_row(line)).to_be_in_viewport()
            # Long enough for the page to colour what came into view.
            self.page.wait_for_timeout(300)
            xdotool(self.display, "key", "Return")
        self.close_on(self.source_row(502))

    def test_a_folded_line_is_found(self):
        self.open(COMPLEX_MULTIPLY, address="passes")
        self.choose_pass("spmd-merge-stores")
        row = self.page.locator("#step .row", has_text="func.func")
        expect(row).to_be_hidden()
        self.find("func.func")
        self.close_on(row)


class Finding(InBrowser):
    def test_a_fold_opens_and_closes(self):
        self.open(COMPLEX_MULTIPLY, address="passes")
        self.choose_pass("spmd-merge-stores")
        fold = self.page.locator("#step details").first
        for shown in [int(fold.locator("summary").get_attribute("data-title").split()[0]), 0]:
            fold.locator("summary").click()
            expect(fold.locator(".row:visible")).to_have_count(shown)

    def test_a_search_counts_the_lines_after_every_pass(self):
        self.open(COMPLEX_MULTIPLY, "--dump-dir=dumps", address="passes/0")
        self.page.get_by_label("Search every pass").press_sequentially("VSTORE")
        expect(self.page.locator("#found")).to_have_text("First in spmd-merge-stores")
        dumps = [path.read_text().splitlines() for path in sorted((self.folder / "dumps").iterdir())]
        shown = [int(text.split()[0]) if text else 0 for text in self.page.locator(".matches").all_text_contents()]
        self.assertEqual(shown, [sum("vstore" in line for line in dump) for dump in dumps])

        self.page.keyboard.press("Enter")
        expect(self.page.locator("#step-name")).to_have_text("spmd-merge-stores")
        expect(self.page.locator("#step .current")).to_contain_text("spmd.vstore")
        expect(self.page.locator("#step .current")).to_be_in_viewport()

        # The whole word is one step of history.
        self.page.go_back()
        self.page.go_back()
        expect(self.page.get_by_label("Search every pass")).to_have_value("")
        expect(self.page.locator(".step.unmatched")).to_have_count(0)

    def test_a_search_opens_folds_and_takes_its_text_literally(self):
        self.open(COMPLEX_MULTIPLY, address="passes")
        self.choose_pass("spmd-explain")
        search, count = self.page.get_by_label("Search every pass"), self.page.locator("#step .stepper span")
        search.fill("spmd.store")
        expect(count).to_have_text("1 of 4")
        search.press("Enter")
        expect(count).to_have_text("2 of 4")
        expect(self.page.locator("#step .current")).to_be_in_viewport()
        search.fill("<b id=mine>(.*")
        expect(self.page.locator("#found")).to_have_text("In no step")
        expect(count).to_have_text("no matches")
        expect(self.page.locator("#step-followed")).to_contain_text("<b id=mine>(.*")

    def test_the_stepper_shows_every_lit_line(self):
        self.open(GEMM_TILED, address="code/0:11")
        for pane in PANES:
            total, seen = self.lit(pane).count(), set()
            count, current = (self.page.locator(f"#pane-{pane} {it}") for it in [".stepper span", ".current.lit"])
            self.assertGreater(total, 2)
            for _ in range(total):
                expect(current).to_be_in_viewport()
                seen.add((count.inner_text(), current.get_attribute("data-label")))
                self.press("Next", within=f"#pane-{pane}")
            labels = [row.get_attribute("data-label") for row in self.lit(pane).all()]
            self.assertEqual(seen, {(f"{at} of {total}", label) for at, label in enumerate(labels, 1)})

            self.lit(pane).first.click()
            wait_until_shown(self.page)
            expect(count).to_have_text(f"1 of {total}")
            self.press("Previous", within=f"#pane-{pane}")
            expect(count).to_have_text(f"{total} of {total}")
