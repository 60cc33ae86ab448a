"""What the stage's index holds."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..outcome import Status


@dataclass(frozen=True)
class Item:
    """One entry of one launch. It has a `status` already if it cannot be launched."""

    group: str
    name: str
    entry: str = ""
    general: str = ""
    folder: str = ""
    status: Status | None = None
    detail: str = ""

    def words(self, bundle: Path) -> list[str]:
        """What follows `kopt run` to launch the entry, in its folder."""
        return [*json.loads((bundle / self.folder / "words.json").read_text()), f"--entry={self.entry}"]

    def recording(self, bundle: Path, entry: str | None = None) -> dict[str, Any]:
        """What the stand-in driver wrote down of this entry's launch, or of another's."""
        return json.loads((bundle / self.folder / f"{entry or self.entry}.launch").read_text())

    def is_foreign(self, bundle: Path) -> bool:
        """Whether its source is PTX, of which kopt cannot say what it means."""
        return (bundle / self.folder / "kernel.ptx").exists()
