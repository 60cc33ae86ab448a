"""Opens reports in headless Chromium."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Browser]:
    """The browser that $CHROMIUM names, or the one on PATH."""
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise FileNotFoundError("there is no chromium on PATH; install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, chromium_sandbox=os.geteuid() != 0)


def visit(page: Page, report: Path, address: str = "code") -> None:
    """Opens a report, and waits until the view at this address has its contents."""
    page.goto(f"{report.resolve().as_uri()}#{address}")
    page.wait_for_selector(f"body[data-shown={address.split('/')[0]}]", state="attached")
