"""Opens reports in Chromium."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium(display: str | None = None) -> Iterator[Browser]:
    """The browser that $CHROMIUM names, or the one on PATH. It is headless, unless it is given an X display."""
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise FileNotFoundError("there is no chromium on PATH; install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            args=[*FLAGS, "--ozone-platform=x11"] if display else FLAGS,
            headless=not display,
            env=os.environ | ({"DISPLAY": display} if display else {}),
            # Chromium's sandbox does not start as root.
            chromium_sandbox=os.geteuid() != 0,
        )
        with closing(browser):
            yield browser


def visit(page: Page, report: Path, address: str = "code") -> None:
    """Opens a report, and waits until the view at this address has its contents."""
    page.goto(f"{report.resolve().as_uri()}#{address}")
    wait_until_shown(page, re.split("[/?]", address)[0])


def wait_until_shown(page: Page, view: str | None = None) -> None:
    """Waits until the page has caught up with its address, in this view or any."""
    page.wait_for_selector(f"body[data-shown={view}]" if view else "body[data-shown]", state="attached")
