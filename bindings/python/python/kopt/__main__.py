"""`python -m kopt`, which is the `kopt` command."""

import sys

from ._command import main

sys.exit(main())
