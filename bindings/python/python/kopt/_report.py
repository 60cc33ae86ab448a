"""The HTML page on a compilation."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """One self-contained page on every step: passes, diffs, remarks and machine code. A notebook shows it."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def __str__(self) -> str:
        return self.html

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles apart from the notebook's.
        # Without a base of its own, its links to its views would lead to the notebook's address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 720px; border: 0"
        frame = f'title="kopt\'s report" sandbox="allow-scripts" allow="clipboard-write" style="{style}"'
        return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'
