"""Tries an input as its header says. README.md gives the directives."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

DIRECTIVE = re.compile(r"^(?://|;) (run|on|want|compile|has|lacks|refused): ?(.*)$", re.M)
WAYS = {"planned": ["--on=sim"], "general": ["--on=sim", "--no-plan"], "interpreted": ["--on=interp"]}


def call(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))}\nexit {done.returncode}: {done.stderr}")
    return done.stdout


def refuses(command, message):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    if done.returncode != 1 or not re.search(rf":\d+:\d+: error: .*{message}", done.stderr):
        sys.exit(f"no refusal at a line with '{message}', but exit {done.returncode}: {done.stderr}")


def compare(folder, text):
    name, values = re.fullmatch(r"(arg\d+) = \[(.*)\]", text).groups()
    found = np.load(folder / f"{name}.npy").ravel()
    for index, (value, word) in enumerate(zip(found, values.split(", "), strict=True)):
        if word == "any":
            continue
        is_float = found.dtype.kind == "f"
        if not (np.isclose(value, float(word), 1e-6, 0, equal_nan=True) if is_float else int(value) == int(word)):
            sys.exit(f"{folder}: {name}[{index}] is {value}, not {word}\n{found}")


def check(source):
    directives = DIRECTIVE.findall(source.read_text())
    if not any(kind in ("want", "compile") for kind, _ in directives):
        sys.exit("the header asks for nothing")
    ways = {name: words for name, words in WAYS.items() if name != "interpreted" or ("on", "sim") not in directives}
    if gpu := os.environ.get("GPU"):
        ways |= {"planned-gpu": [f"--on={gpu}"], "general-gpu": [f"--on={gpu}", "--no-plan"]}
    for number, (kind, text) in enumerate(directives):
        words = shlex.split(text.replace("%t", ".")) if kind in ("run", "compile") else []
        following = directives[number + 1 : number + 2]
        if kind == "run":
            folders = [Path(f"{name}-{number}") for name in ways]
            for folder, way in zip(folders, ways.values(), strict=True):
                call("kopt", "run", source, *words, *way, f"--out-dir={folder}")
        elif kind == "want":
            for folder in folders:
                compare(folder, text)
        elif kind == "compile" and following and following[0][0] == "refused":
            refuses(["kopt", source, *words], following[0][1])
        elif kind == "compile":
            ptx = call("bash", "-c", 'ptx "$@"', "ptx", source, *words)
        elif kind in ("has", "lacks") and bool(re.search(text, ptx)) != (kind == "has"):
            sys.exit(f"the PTX {'lacks' if kind == 'has' else 'has'} {text}\n{ptx}")


if __name__ == "__main__":
    check(Path(sys.argv[1]))
