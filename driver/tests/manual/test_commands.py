"""Runs the commands of README.md and docs/, which must print what the pages show. docs/testing.md has the notation."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pages import ROOT, Command, blocks, commands, shows

KOPT = Path(os.environ.get("KOPT", ROOT / "target/debug/kopt")).resolve()
LLVM = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"))
GENERATED = {"spmd.md", "simt.md"}
PAGES = [ROOT / "README.md", *sorted(page for page in ROOT.glob("docs/*.md") if page.name not in GENERATED)]
SECONDS_FOR_A_COMMAND = 120

# The commands that do not run, by how they start, and why. The first that matches applies.
LEFT_OUT = {
    r"scripts/setup": "installers",
    r"scripts/test$|python3 -m unittest discover driver/tests/manual": "this test runs within them",
    r"cargo build --release": "release builds take minutes; the debug build stands in",
    r"cargo build --example stand_in": "`cargo test` has built it",
    r"KOPT_\w*(SEEDS|SECONDS)=": "long runs in a release build; `cargo test` takes their first seeds",
    r"python3 kopt-gpu\.pyz|benches/gpu-time run": "they need a GPU",
    r"scripts/gpu-bundle": "it needs a release build and takes minutes; benches/gpu/selftest.py packs a small bundle",
    r"benches/(others --polybench|model-suites)": "each needs an outside suite",
    r"benches/(count|others|model-time|compile-time|scaling|simulator)\b|\(cd benches; python3 -m lanes": (
        "benchmarks, most of them long; scripts/test runs `count` and `simulator --values` itself"
    ),
    r"KOPT_STAND_IN=.*measure\.py": "a benchmark that needs the Python package installed",
}

# Files that a page leaves to its reader.
SUPPLIED = {"program.mlir": ROOT / "driver/tests/host_code/program.mlir"}


def reason_to_leave_out(command: Command) -> str | None:
    return next((reason for start, reason in LEFT_OUT.items() if re.match(start, command.text)), None)


def lay_out(folder: Path) -> dict[str, str]:
    """Makes the folder look like a checkout that has been built. Gives the environment, with the folder as home."""
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("target"))
    for name, source in SUPPLIED.items():
        shutil.copy(source, folder / name)
    for name in ("benches", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "target").mkdir()
    for profile in ("debug", "release"):
        (folder / "target" / profile).symlink_to(KOPT.parent)
    path = [KOPT.parent, LLVM / "bin", Path(os.environ["CUDA_HOME"]) / "bin", os.environ["PATH"]]
    return os.environ | {
        "HOME": str(folder),
        "XDG_DATA_HOME": os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share"),
        "KOPT": str(KOPT),
        "PATH": os.pathsep.join(map(str, path)),
    }


def failure_of(command: Command, folder: Path, environment: dict[str, str]) -> str | None:
    """Runs a command, and says what is wrong."""
    text = command.text.replace("cargo run --release --", "kopt")
    shell = ["bash", "-o", "pipefail", "-c", f"exec </dev/null 2>&1; {text}"]
    done = subprocess.run(
        shell, cwd=folder, env=environment, capture_output=True, text=True, timeout=SECONDS_FOR_A_COMMAND
    )
    # This line depends on whether there is a GPU.
    printed = re.sub(r"\Akopt: running on .*\n", "", done.stdout)
    if done.returncode != (1 if "error:" in (command.shown or "") else 0):
        return f"$ {command.text}\nends with status {done.returncode}:\n{printed}"
    if command.shown is not None and not shows(command.shown, printed):
        return f"$ {command.text}\nThe page shows:\n{command.shown}It prints:\n{printed}"
    return None


def failures_of(page: str) -> list[str]:
    """Goes through a page in order, in a folder of its own."""
    failures = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = lay_out(folder)
        for block in blocks(page):
            if not block.language:
                failures.append(f"This block needs a language, such as sh or text:\n{block.text}")
            if file := re.match(r"// (\w+\.\w+)\n", block.text):
                (folder / file[1]).write_text(block.text)
            wanted = [command for command in commands(block) if not reason_to_leave_out(command)]
            failures += filter(None, (failure_of(command, folder, environment) for command in wanted))
    return failures


class Manual(unittest.TestCase):
    def test_each_command_does_what_is_shown(self):
        for page in PAGES:
            with self.subTest(page.name):
                if failures := failures_of(page.read_text()):
                    self.fail("\n" + "\n".join(failures))

    def test_what_is_left_out_is_listed(self):
        every = [command for page in PAGES for block in blocks(page.read_text()) for command in commands(block)]
        left_out = [command for command in every if reason_to_leave_out(command)]
        lines = [f"\nOf the manual's {len(every)} commands, these {len(left_out)} do not run:"]
        for reason in LEFT_OUT.values():
            texts = dict.fromkeys(command.text for command in left_out if reason_to_leave_out(command) == reason)
            self.assertTrue(texts, f"no command is left out for this any more: {reason}")
            lines += [f"  {reason}:", *(f"      {text}" for text in texts)]
        print(*lines, sep="\n", file=sys.stderr)

    def test_the_tuned_kernel_is_the_example(self):
        self.assertIn(f"```c\n{(ROOT / 'examples/rotate.cl').read_text()}```", (ROOT / "docs/tuning.md").read_text())


class PlantedFaults(unittest.TestCase):
    def test_a_wrong_page_fails(self):
        for page in (
            "```sh\nkopt examples/saxpy.cl --no-such-flag\n```",
            "```sh\ntrue && kopt gone.cl | cat\n```",
            "```console\n$ kopt examples/saxpy.cl\n...\n.target sm_90\n...\n```",
            "```console\n$ echo error: none\nerror: none\n```",
            "```\ntrue\n```",
        ):
            self.assertEqual(len(failures_of(page)), 1, page)

    def test_an_excerpt_keeps_the_order_and_the_neighbours_of_its_lines(self):
        printed = "a\n  b  1\nc\nd\n"
        for shown in (printed, "...\nb 1\nc\n...\n", "a\n...\nb ...\n...\nd\n"):
            self.assertTrue(shows(shown, printed), shown)
        for shown in ("", "a\nb 1\nc\nd\n", "...\nc\n", "...\nb 1\nd\n", "...\nc\n...\na\n...\n", "...\nb\n...\n"):
            self.assertFalse(shows(shown, printed), shown)
