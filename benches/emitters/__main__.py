"""`python -m benches.emitters PRODUCER FOLDER`, in a producer's environment, writes a folder for each program."""

import shutil
import sys
import traceback
from importlib import import_module
from pathlib import Path

from .programs import PROGRAMS


def main(producer: str, root: Path) -> int:
    """Emits every program, and gives the number that fail."""
    emit = import_module(f".from_{producer}", __package__).emit
    failures = 0
    for name, program in PROGRAMS.items():
        folder = root / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            emit(program, folder).save(folder)
        except Exception:  # Each producer has its own exceptions.
            print(f"{producer} fails on {name}:\n{traceback.format_exc()}", file=sys.stderr)
            failures += 1
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
