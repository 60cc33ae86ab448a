"""What the tests of the report share."""

import os
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
KOPT = Path(os.environ.get("KOPT", ROOT / "target/debug/kopt")).resolve()


class InFolder(unittest.TestCase):
    """Gives each test an empty folder."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
