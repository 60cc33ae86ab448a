"""Every relative link in the repository's Markdown leads to a file, and to a heading if it names one."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import ROOT, anchors, links


def broken_links(page: Path) -> list[str]:
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target.read_text()))

    return [link for link in links(page.read_text()) if not resolves(link)]


class Links(unittest.TestCase):
    def test_each_resolves(self):
        listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
        names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
        self.assertIn("README.md", names)
        self.assertEqual([f"{name}: {link}" for name in names for link in broken_links(ROOT / name)], [])

    def test_a_broken_one_is_found(self):
        page = Path(self.enterContext(tempfile.TemporaryDirectory())) / "page.md"
        page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md) [3](gone.md) [`4`](page.md#gone)\n```sh\n# gone\n```\n")
        self.assertEqual(broken_links(page), ["gone.md", "page.md#gone"])
