"""Launches each entry on the stand-in driver, and keeps what that was given and what the simulator made of it."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benches import toolchain
from benches.toolchain import ToolError

from ..kopt import NOT_JUDGED, UNFIT, Kopt, entries_of
from ..outcome import Status, is_selected
from . import fit, sources
from .item import Item

NEVER_FITS = "no sound launch was found that fits the entry"


def digest(*parts: bytes) -> str:
    """A short name for some contents."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def launch_entries(kopt: Kopt, launch: Path, folder: Path) -> None:
    """Copies a launch to `folder`, with `ENTRY.launch` for each entry, and `entries.json` with each one's error."""
    shutil.copytree(launch, folder, dirs_exist_ok=True)
    words, first = ["run", *json.loads((folder / "words.json").read_text())], folder / "first.launch"
    plan = folder / "plan.json"
    kopt.on_stand_in([*words, "--no-plan", f"--plan={plan}"], folder, KOPT_STAND_IN_RECORD=str(first))
    general = json.loads(first.read_text())["entry"]
    first.rename(folder / f"{general}.launch")
    errors = {general: ""}
    for entry in entries_of(plan, general) if plan.exists() else []:
        try:
            kopt.on_stand_in([*words, f"--entry={entry}"], folder, KOPT_STAND_IN_RECORD=f"{entry}.launch")
            errors[entry] = ""
        except ToolError as error:
            errors[entry] = str(error)
    (folder / "entries.json").write_text(json.dumps(errors))


class Packer:
    """Adds launches to a bundle, each once."""

    def __init__(self, kopt: Kopt) -> None:
        self.kopt = kopt
        self.items: list[Item] = []
        self.seen: set[str] = set()
        # Entries, by their PTX and name. One that fits any launch is not reported for those that it does not fit.
        self.launched: set[str] = set()
        self.unfit: dict[str, Item] = {}

    def add(self, group: str, name: str, launch: Path) -> None:
        """Adds an item for each entry of a recorded launch."""
        key = digest(*(file.read_bytes() for file in sorted(launch.iterdir())))
        if key in self.seen:
            return
        self.seen.add(key)
        if (launch / "skipped").exists():
            self.items.append(Item(group, name, status=Status.SKIPPED, detail=(launch / "skipped").read_text()))
            return
        tools = [self.kopt.program, self.kopt.stand_in / "libcuda.so.1"]
        try:
            made = toolchain.cached(tools, [key], lambda folder: launch_entries(self.kopt, launch, folder))
        except ToolError as error:
            self.items.append(Item(group, name, status=Status.FAILED, detail=f"it fails with no GPU: {error}"))
            return
        shutil.copytree(made, self.kopt.bundle / "values" / key)
        errors = json.loads((made / "entries.json").read_text())
        general = Item(group, name, next(iter(errors)), next(iter(errors)), f"values/{key}")
        ptx = general.recording(self.kopt.bundle)["ptx"]
        for entry, message in errors.items():
            item, code = replace(general, entry=entry), digest(ptx.encode(), entry.encode())
            if UNFIT in message:
                detail = f"{NEVER_FITS}: {message.split(UNFIT)[1]}"
                self.unfit.setdefault(code, replace(item, status=Status.SKIPPED, detail=detail))
            else:
                self.launched.add(code)
                self.items.append(replace(item, status=Status.FAILED, detail=message) if message else item)

    def add_test(self, name: str, file: Path) -> None:
        """Runs a test, and adds what it launched."""
        with tempfile.TemporaryDirectory() as records:
            try:
                sources.record_test(self.kopt.program, file, Path(records))
            except ToolError as error:
                self.items.append(Item("run-tests", name, status=Status.FAILED, detail=str(error)))
                return
            for number, launch in enumerate(sorted(Path(records).iterdir())):
                self.add("run-tests", f"{name}@{number}", launch)

    def add_fitted(self, item: Item) -> str:
        """Adds a launch changed to fit an entry, if the interpreter finds it sound. Gives the last objection."""
        old, objection = self.kopt.bundle / item.folder, "no change of it fits"
        words, entry = json.loads((old / "words.json").read_text()), entries_of(old / "plan.json", item.general)
        for new in fit.candidates(words, item.recording(self.kopt.bundle, item.general), entry[item.entry]):
            with tempfile.TemporaryDirectory() as folder:
                for file in (*old.glob("kernel.*"), *old.glob("*.npy")):
                    shutil.copy(file, folder)
                Path(folder, "words.json").write_text(json.dumps(new))
                done = self.kopt.start(["check", *new, f"--entry={item.entry}", "--on=sim"], Path(folder))
                if not done.status and not NOT_JUDGED.search(done.printed):
                    self.add(item.group, f"{item.name}{'-' if '@' in item.name else '@'}for-{item.entry}", Path(folder))
                    break
                objection = f"with {' '.join(word[:40] for word in new)}: {done.printed[:500]}"
        return objection

    def finish(self) -> list[Item]:
        """Every item, once each entry that fits no launch has had one made for it."""
        unfit = list(self.unfit.items())
        objections = {code: self.add_fitted(item) for code, item in unfit if code not in self.launched}
        left = [(item, objections[code]) for code, item in unfit if code not in self.launched]
        return self.items + [replace(item, detail=f"{item.detail.strip()}; {objection}") for item, objection in left]


def pack(kopt: Kopt, generator: Path, seeds: int, only: Sequence[str]) -> list[Item]:
    """Fills the bundle's folder `values`, and gives its index."""
    packer = Packer(kopt)
    for name, file in sources.run_tests(only).items():
        packer.add_test(name, file)
    with tempfile.TemporaryDirectory() as records:
        for name, launch in sources.random_kernels(kopt.program, generator, seeds, Path(records)):
            if is_selected(name, only):
                packer.add("random", name, launch)
    return packer.finish()
