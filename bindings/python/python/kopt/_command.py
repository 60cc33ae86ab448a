"""The `kopt` command, run by the same library as the package."""

import os
import signal
import sys
import sysconfig

from . import _native
from ._toolkit import wheels_home


def main() -> int:
    """Runs the command on `sys.argv`, and gives its exit status."""
    # Python would only note the signal, and act on it once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if home := wheels_home():
        os.environ["CUDA_HOME"] = home
    return _native.run_command(["kopt", *sys.argv[1:]], _script())


def _script() -> str | None:
    """The console script, which the command starts again to read an input that could crash it."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    installed = [os.path.join(sysconfig.get_path("scripts", scheme), "kopt") for scheme in schemes]
    programs = (path for path in [sys.argv[0], *installed] if os.path.isfile(path) and os.access(path, os.X_OK))
    return next(map(os.path.abspath, programs), None)
