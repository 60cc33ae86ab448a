"""The package's exceptions."""

from ._records import Diagnostic


class Error(Exception):
    """The base of kopt's exceptions."""


class CompileError(Error):
    """The source is refused. `diagnostics` has the errors, among any warnings and notes."""

    def __init__(self, message: str, diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics


class ArgumentError(Error, TypeError, ValueError):
    """A launch does not fit its kernel, so nothing ran. The message shows the kernel's signature."""


class LaunchError(Error):
    """A kernel faulted, or the CUDA driver failed."""


class CheckError(Error):
    """A step of the compilation changes a result, or the kernel faults under the check."""


class CompileWarning(UserWarning):
    """The source compiled, with warnings or without some of its kernels."""
