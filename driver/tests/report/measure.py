"""Prints each report's size, and how long Chromium takes to open it and to show its slowest diff."""

import argparse
import statistics
from pathlib import Path

from playwright.sync_api import Browser

from browser import chromium, visit, wait_until_shown

# Seconds from the start of navigation until the frame after this one, when all that is due has been painted.
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"


def measure(browser: Browser, report: Path) -> tuple[float, float, float]:
    """Seconds to open it, the CPU seconds of the page's process until then, and seconds for the slowest diff."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    visit(page, report)
    opened = page.evaluate(PAINTED)
    used = next(it["value"] for it in session.send("Performance.getMetrics")["metrics"] if it["name"] == "ProcessTime")
    page.click("nav a[href^='#passes']")
    wait_until_shown(page, "passes")
    if page.locator("#entries a").count():
        page.click("#entries a[title=All]")
    slowest = 0.0
    for step in page.locator("#timeline .step:not(.unchanged)").all():
        start = page.evaluate("performance.now() / 1000")
        step.dispatch_event("click")
        step.and_(page.locator("[aria-current=true]")).wait_for()
        wait_until_shown(page)
        slowest = max(slowest, page.evaluate(PAINTED) - start)
    page.close()
    return opened, used, slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="the times are medians of this many")
    arguments = parser.parse_args()
    with chromium() as browser:
        for report in arguments.reports:
            rounds = [measure(browser, report) for _ in range(arguments.rounds)]
            opened, used, slowest = (statistics.median(times) for times in zip(*rounds, strict=True))
            size = report.stat().st_size / 1e6
            print(
                f"{report}: {size:.2f} MB, opens in {opened:.2f} s ({used:.2f} s of CPU), slowest diff {slowest:.2f} s"
            )


if __name__ == "__main__":
    main()
