"""The `__main__.py` of a bundle, which is a zip file: unpacks the rest, and runs it. It imports nothing of ours."""

import argparse
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

PACKAGES = "python"
LIBRARY = "_native.abi3.so"
# The package holds the command, and two copies of the compiler would not fit in a bundle.
COMMAND = f"""#!{sys.executable} -IBS
import os, sys
sys.path.insert(0, os.path.join(os.path.dirname(os.path.realpath(__file__)), "{PACKAGES}"))
from kopt._command import main
sys.exit(main())
"""


def unpack(bundle: Path, folder: Path) -> None:
    """The bundle holds the package's library and `files.tar`, each perhaps under xz."""
    (package := folder / PACKAGES / "kopt").mkdir(parents=True, exist_ok=True)
    (folder / "kopt").write_text(COMMAND)
    (folder / "kopt").chmod(0o755)
    with zipfile.ZipFile(bundle) as archive:
        for name in archive.namelist():
            with archive.open(name) as stored, lzma.open(stored) if name.endswith(".xz") else stored as contents:
                if name.startswith(LIBRARY):
                    with (package / LIBRARY).open("wb") as library:
                        shutil.copyfileobj(contents, library, 1 << 20)
                elif name.startswith("files.tar"):
                    with tarfile.open(fileobj=contents, mode="r|") as files:
                        files.extraction_filter = getattr(tarfile, "data_filter", None)
                        files.extractall(folder)


def main() -> int:
    """Passes on all arguments but `--unpack`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--unpack", type=Path)
    bundle, (arguments, rest) = Path(__file__).parent, parser.parse_known_args()
    if arguments.unpack:
        unpack(bundle, arguments.unpack)
        return 0
    with tempfile.TemporaryDirectory(prefix="kopt-gpu-") as folder:
        unpack(bundle, Path(folder))
        return subprocess.run([sys.executable, folder, *rest], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
