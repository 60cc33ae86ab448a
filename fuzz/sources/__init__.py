"""Random source programs, each with a judge that is not kopt. fuzz/differential runs them."""

import sys
from pathlib import Path

# Launches, the search for tools and the driver of Oclgrind are those of the benchmarks.
sys.path.append(str(Path(__file__).resolve().parents[2]))
