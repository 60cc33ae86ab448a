"""The cross-lane library and the host target against their peers. Run each module with `python3 -m lanes.NAME`."""

import argparse
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line that takes the kopt to measure."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--kopt", type=Path, default=os.environ.get("KOPT", ROOT / "target/release/kopt"))
    return arguments
