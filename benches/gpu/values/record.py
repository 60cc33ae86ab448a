"""Stands in for kopt while a test runs, and keeps each launch in a folder that needs nothing else.

    record.py KOPT FOLDER run|check WORD...

Such a folder holds the inputs, and `words.json`: what follows `kopt run`. This script starts for every launch, so it
imports only the standard library.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

CHIP = 90
# The stage itself chooses the threads, the machine, the entry and the outputs.
DROPPED = re.compile(r"-j|--(on|no-plan|entry|multiprocessors|schedule|out-dir|show|stats|plan|report|dump-dir)(=|$)")
# The compilation needs `--kernel` too, since the file's other kernels may be refused.
LAUNCH_FLAGS = re.compile(r"--(grid|block|shared|step-limit)=")
NO_LAUNCH = {"--dry-run", "--help", "--on=interp", "--on=host", "--on=cuda"}
PORTABLE = (".mlir", ".ptx")


def split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The flags, each as one word and for a chip that an H100 runs, and the other words."""
    flags, others, rest = [], [], iter(words)
    for word in rest:
        if word in ("-x", "-D", "-I", "-j"):
            word += next(rest)
        if chip := re.fullmatch(r"--chip=sm_(\d+)\w?", word):
            flags.append(word if int(chip[1]) <= CHIP else f"--chip=sm_{CHIP}")
        elif not re.match(r"-(?!inf|nan)[-a-zA-Z]", word):
            others.append(word)
        elif not DROPPED.match(word):
            flags.append(word)
    # Such an entry may be all that names the kernel.
    named = [word.replace("--entry=", "--kernel=").split("__plan")[0] for word in words if word.startswith("--entry=")]
    return [*named, *flags], others


def keep(kopt: str, words: Sequence[str], folder: Path) -> None:
    """Fills a launch's folder. A source that needs clang or libclc becomes `spmd`."""
    flags, others = split(words)
    sources = [word for word in others if Path(word).suffix != ".npy" and not re.match(r"\w+:", word)]
    sources = [word for word in sources if Path(word).is_file()]
    if not sources:
        (folder / "skipped").write_text("the test gives its source on standard input")
        return
    if len(sources) == 1 and (suffix := Path(sources[0]).suffix) in PORTABLE:
        source = shutil.copy(sources[0], folder / f"kernel{suffix}")
    else:
        source, compiling = folder / "kernel.mlir", [flag for flag in flags if not LAUNCH_FLAGS.match(flag)]
        command = [kopt, *sources, *compiling, "--pipeline=import", "--mlir-print-debuginfo", "-o", str(source)]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        flags = [flag for flag in flags if not flag.startswith(("-x", "-I"))]
    arguments = [word for word in others if word not in sources]
    for position, word in enumerate(arguments):
        if word.endswith(".npy"):
            arguments[position] = Path(shutil.copy(word, folder / f"in{position}.npy")).name
    (folder / "words.json").write_text(json.dumps([Path(source).name, *flags, *arguments]))


def main() -> int:
    """Runs kopt as the test asked, and ends as that did."""
    kopt, records, command, *words = sys.argv[1:]
    status = subprocess.run([kopt, command, *words], check=False).returncode
    if status in (0, 1) and NO_LAUNCH.isdisjoint(words):
        folder = Path(tempfile.mkdtemp(prefix=f"{len(list(Path(records).iterdir())):05}", dir=records))
        if status:
            (folder / "skipped").write_text(f"the test expects a fault or a refusal: {' '.join(words)}")
        else:
            keep(kopt, words, folder)
    return status


if __name__ == "__main__":
    sys.exit(main())
