"""Uses a report in Chromium as a person would."""

import os
import subprocess

from playwright.sync_api import expect

from browser import chromium, visit, wait_until_shown
from support import KOPT, ROOT, InFolder

COMPLEX_MULTIPLY = ROOT / "examples/complex_multiply.cl"
GEMM_TILED = ROOT / "benches/kernels/gemm_tiled.cl"
ROTATE = ROOT / "examples/rotate.cl"
SAXPY = ROOT / "examples/saxpy.cl"
PANES = ["spmd", "simt", "ptx", "machine"]


def long_kernel(count):
    """A kernel whose line N + 2 stores 5000 + N."""
    stores = "".join(f"  x[{2 * index}] = {5000 + index};\n" for index in range(count))
    return f"kernel void long_one(global int *x) {{\n{stores}}}\n"


class InBrowser(InFolder):
    """Gives each test a page, which must log nothing, throw nothing and fetch nothing."""

    @classmethod
    def launch(cls):
        return chromium()

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(cls.launch())
        expect.set_options(timeout=30_000)

    def setUp(self):
        super().setUp()
        settings = {"viewport": {"width": 1280, "height": 720}, "permissions": ["clipboard-read", "clipboard-write"]}
        self.page = self.enterContext(self.browser.new_page(**settings))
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

    def go_to(self, view):
        self.page.locator("nav").get_by_role("link", name=view).click()
        wait_until_shown(self.page, view.lower())

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()
        wait_until_shown(self.page)

    def copy_pane(self, pane):
        """Presses a pane's copy button, and gives the clipboard's text."""
        self.page.evaluate("navigator.clipboard.writeText('nothing was copied')")
        self.page.locator(f"{pane} .copy").click()
        return self.page.evaluate("navigator.clipboard.readText()")

    def choose_entry(self, name):
        card = self.page.locator(f"#entries .entry[title='{name}']")
        card.click()
        expect(card).to_have_attribute("aria-current", "true")
        wait_until_shown(self.page)

    def source_row(self, line):
        return self.page.locator(f"#pane-source .row[data-label='{line}']")

    def lit(self, pane):
        return self.page.locator(f"#pane-{pane} .row.lit")

    def choose_pass(self, name):
        self.page.locator("#timeline").get_by_text(name, exact=True).first.click()
        expect(self.page.locator("#step-name")).to_have_text(name)

    def marked(self, kind):
        return [text.strip() for text in self.page.locator(f"#step .row.{kind}").all_text_contents()]
