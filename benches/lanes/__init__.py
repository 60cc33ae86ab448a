"""The cross-lane library and the host target against their peers. In benches/, run each as `python3 -m lanes.NAME`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
