"""Errors and warnings in the report, clang's and kopt's."""

from playwright.sync_api import expect

from reader import InBrowser


class Diagnostics(InBrowser):
    def under(self, line, kind):
        return self.page.locator(f"#pane-source .row[data-label='{line}'] + .remark.{kind}")

    def assert_points_at(self, kind, word):
        text = "range => range.startContainer.data.slice(range.startOffset, range.endOffset)"
        words = f"Array.from(CSS.highlights.get('{kind}') ?? [], {text})"
        self.page.wait_for_function(f"() => {words}.length")
        self.assertEqual(self.page.evaluate(words), [word])

    def test_an_error_of_kopt_is_at_its_line(self):
        self.open(self.write("k.cl", "int f(int);\nkernel void k(global int *x) {\n  *x = f(1);\n}\n"), status=1)
        expect(self.under(3, "error")).to_contain_text("'f'")

    def test_an_error_of_clang_is_at_its_line_and_word(self):
        source = "kernel void k(global int *x) {\n" + "  x[0] += 1;\n" * 252 + "\t/* éé */ x[1] = oops;\n}\n"
        self.open(self.write("k.cl", source), status=1)
        expect(self.under(254, "error")).to_contain_text("use of undeclared identifier 'oops'")
        expect(self.under(254, "error")).to_be_in_viewport()
        self.assert_points_at("error", "oops")

    def test_a_warning_is_shown_though_the_input_compiles(self):
        self.open(self.write("k.cl", "kernel void k(global int *x) {\n  *x = 3.5f;\n}\n"))
        expect(self.under(2, "warning")).to_contain_text("changes value from 3.5 to 3")
        self.assert_points_at("warning", "3.5f")
        expect(self.page.locator("nav")).to_contain_text("1 warning")
        expect(self.page.locator("#failure")).to_be_hidden()
        self.go_to("Remarks")
        expect(self.page.locator(".note-row", has_text="changes value")).to_contain_text("line 2")

    def test_an_error_in_a_header_opens_the_header(self):
        self.write("é: 1/f.h", "int f(int a) {\n  int b = 3.5f;\n  return a + b + inner;\n}\n")
        source = '#include "é: 1/f.h"\nkernel void k(global int *x) {\n  *x = f(1, 2);\n}\n'
        self.open(self.write("k.cl", source), status=1)
        expect(self.under(3, "error")).to_contain_text("'inner'")
        expect(self.under(2, "warning")).to_be_visible()
        expect(self.page.locator("#pane-source option:checked")).to_contain_text("f.h (1 error, 1 warning)")

        self.page.locator("#failure").get_by_role("link", name="k.cl:3").click()
        expect(self.under(3, "error")).to_contain_text("too many arguments")
        self.go_to("Remarks")
        self.page.locator(".note-row", has_text="'f' declared here").click()
        expect(self.under(1, "note")).to_contain_text("'f' declared here")
        expect(self.lit("source")).to_have_text("int f(int a) {")

    def test_a_message_stays_text(self):
        markup = "<b id=mine>a</b> </script>"
        self.open(self.write("k.cl", f"#error {markup}\n"), status=1)
        expect(self.under(1, "error")).to_contain_text(markup)
        expect(self.page.locator("#failure")).to_contain_text(markup)
        self.go_to("Remarks")
        self.page.get_by_text("clang's messages in full").click()
        expect(self.page.locator("#clang-messages pre")).to_contain_text(f"1 | #error {markup}")
        expect(self.page.locator("#mine")).to_have_count(0)

    def test_every_button_is_safe_on_a_refused_input(self):
        before_any_pass = "kernel void k() { oops; }\n"
        in_a_pass = "int f(int);\nkernel void k(global int *x) { *x = f(1); }\n"
        for source in [before_any_pass, in_a_pass]:
            self.open(self.write("k.cl", source), status=1, address="passes/3?show=whole&find=a")
            for view in ["Passes", "Remarks", "Saturation", "Code"]:
                self.go_to(view)
                buttons = self.page.locator("main:visible button:visible").element_handles()
                self.assertNotEqual(buttons, [])
                for button in buttons:
                    button.click(force=True)
                self.page.keyboard.press("Control+a")
                expect(self.page.locator("#failure")).to_contain_text("The input was refused.")
        self.open(self.write("k.cl", before_any_pass), status=1, address="passes")
        expect(self.page.get_by_role("button", name="Whole IR")).to_be_disabled()
        expect(self.page.locator("#step")).to_contain_text("refused before the first pass")
