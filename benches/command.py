"""What the commands share: the option `--kopt`, and how they end."""

import argparse
import sys
from collections.abc import Callable
from typing import NoReturn

from benches.compare import WrongResult
from benches.toolchain import ToolError

KOPT_HELP = "default: $KOPT, else target/release/kopt, else the one on PATH"


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line with `--kopt`, whose value is for `toolchain.find_kopt`."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--kopt", metavar="PATH", help=KOPT_HELP)
    return arguments


def start(name: str, main: Callable[[], int | None]) -> NoReturn:
    """Exits with the status that `main` gives. A failed tool, a wrong value or a missing file is one line, and 1."""
    try:
        sys.exit(main())
    except (ToolError, WrongResult, OSError) as error:
        sys.exit(f"{name}: {error}")
