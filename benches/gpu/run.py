"""Checks kopt's values on this machine's GPU, times its code, and measures the GPU. Exits with 1 if anything fails."""

import argparse
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benches import ROOT
from benches.toolchain import ToolError

from . import report, session
from .calibration import run as calibration
from .device import DRIVER
from .kopt import Kopt, preferring
from .outcome import Outcome, Status
from .package import run as package
from .timing import run as timing
from .timing import tables
from .timing.case import MULTIPROCESSORS
from .values import run as values
from .values.item import Item

BUNDLE = ROOT  # The package lies in the unpacked bundle.
# Each stage's share of the time. What one leaves goes to those after it.
SHARES = {"values": 3, "python": 1, "time": 5, "calibration": 2}


@dataclass(frozen=True)
class Stage:
    """What runs a stage from its packed JSON and a deadline, and what prints its figures."""

    run: Callable[[Any, float], list[Outcome]]
    table: Callable[[list[Outcome]], str] = lambda _: ""


def read_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(prog="python3 BUNDLE", description=__doc__)
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help=f"{', '.join(SHARES)}; default: all")
    add("--only", nargs="+", default=[], metavar="PATTERN", help="such as saxpy, '*@inside' or 'random/1?'")
    add("--json", type=Path, default=Path("kopt-gpu.json"), metavar="FILE", help="default: %(default)s")
    add("--seconds", type=float, default=540, metavar="N", help="for all stages together; default: %(default)s")
    add("--sample", type=int, default=128, metavar="N", help="entries that kopt itself launches; default: %(default)s")
    add("--jobs", "-j", type=int, metavar="N", help="processes; default: one for each core, up to 16")
    add("--small", action="store_true", help="time the sizes that are meant for the simulator")
    add("--stand-in", action="store_true", help="use the simulator in place of a GPU, at the small sizes")
    add("--unpack", metavar="DIR", help="only unpack; `python3 DIR` then runs it")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - set(SHARES):
        parser.error(f"there is no stage {unknown.pop()}; the stages are {', '.join(SHARES)}")
    return arguments


def run_stages(arguments: argparse.Namespace, use: session.Session, end: float) -> report.Stages:
    """Runs each stage, prints its figures, and saves all that is known so far."""
    kopt = Kopt(BUNDLE, 2 * use.patience)
    stages = {
        "values": Stage(lambda index, by: values.run(use, kopt, [Item(**it) for it in index], arguments.sample, by)),
        "python": Stage(lambda names, by: package.run(use, BUNDLE, names, by), package.each_launch),
        "time": Stage(lambda packed, by: timing.run(use, packed, by), tables.each_case),
        "calibration": Stage(lambda packed, by: calibration.run(use, packed, by), calibration.each_probe),
    }
    names = [name for name in SHARES if name in (arguments.stages or SHARES)]
    facts = json.loads((BUNDLE / "origin.json").read_text())
    results: dict[str, list[Outcome]] = {}
    seconds: dict[str, float] = {}
    report.save(arguments.json, use.device, results, **facts)  # A bad path shows now, and not at the end.
    for at, name in enumerate(names):
        began, results[name], figures = time.monotonic(), [], ""
        deadline = began + (end - began) * SHARES[name] / sum(SHARES[later] for later in names[at:])
        try:
            results[name] = stages[name].run(json.loads((BUNDLE / f"{name}.json").read_text()), deadline)
            figures = stages[name].table(results[name])
        except Exception:
            results[name].append(Outcome("the stage", name, "", Status.FAILED, traceback.format_exc(limit=-2)))
        seconds[name] = round(time.monotonic() - began, 1)
        report.save(arguments.json, use.device, results, **facts, is_small=use.is_small, stage_seconds=seconds)
        print(f"The stage {name} took {seconds[name]} s.", flush=True)
        if figures:
            print(f"\n{report.machine(use.device)}\n{figures}", flush=True)
    return results


def main() -> None:
    """The bundle's command."""
    arguments = read_arguments()
    end, driver = time.monotonic() + arguments.seconds, DRIVER
    if arguments.stand_in:
        folder = Kopt(BUNDLE, 0).stand_in
        os.environ.update(preferring(folder))
        driver = str(folder / DRIVER)
    try:
        with session.opened(driver, arguments.only, arguments.small, arguments.jobs) as use:
            print(report.machine(use.device), flush=True)
            results = run_stages(arguments, use, end)
    except ToolError as error:
        sys.exit(f"{error}; --stand-in runs everything on the simulator")
    except OSError as error:
        sys.exit(str(error))
    print(f"\n{report.machine(use.device)}")
    if use.device.multiprocessors != MULTIPROCESSORS:
        print(f"The planned entries are those that a GPU of {MULTIPROCESSORS} multiprocessors would take.")
    print(*filter(None, [tables.each_set(results.get("time", [])), report.summary(results)]), sep="\n")
    is_success = report.is_success(results)
    print(f"{'PASSED' if is_success else 'FAILED'}. Everything is in {arguments.json}.")
    sys.exit(0 if is_success else 1)
