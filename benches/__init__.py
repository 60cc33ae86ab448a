"""Measures kopt and checks its values, beside other compilers and on public suites. README.md is the map.

The commands are the scripts in this folder. Each puts the folder above on `sys.path`, so none needs installing.
"""

from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
