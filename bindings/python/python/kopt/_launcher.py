"""A kernel with its grid and block, ready for arguments."""

import json
import sys
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._arrays import READERS, Deferred, reader_for
from ._errors import ArgumentError, LaunchError
from ._records import Check, Estimate, Launch
from ._streams import Streams

if TYPE_CHECKING:
    from ._kernel import Kernel

# What a library raises when it cannot show an array.
_REFUSALS = (BufferError, LookupError, OverflowError, RuntimeError, TypeError, ValueError)


class Launcher:
    """What `kernel[grid, block]` gives. It may be kept, and called from any thread."""

    __slots__ = ("_kernel", "_native", "_settings", "_stream")

    def __init__(self, kernel: "Kernel", settings: tuple[Any, ...], stream: int | None) -> None:
        self._kernel = kernel
        self._settings = settings
        self._stream = stream
        self._native = _native.Launcher(kernel._native, *settings)

    def __call__(self, *arguments: object) -> None:
        """Launches the best entry for these arguments, which changes the arrays in place.

        With arrays on a GPU, it queues the launch on their stream. With arrays on the host, it returns when they hold
        the results. `ArgumentError` means that nothing ran, and `LaunchError` that the kernel or the driver failed.
        """
        values, streams = self._read(arguments)
        outcome = self._native.run(values, streams.order())
        if outcome is None:
            return
        printed, fault = outcome
        if printed:
            print(printed.decode(errors="replace"), end="", file=sys.stdout)
        if fault:
            raise LaunchError(self._fault_with_line(values) or fault)

    def dry_run(self, *arguments: object) -> Launch:
        """The machine, entry, grid and block that a call would take. Nothing runs."""
        values, _streams = self._read(arguments)
        on, entry, grid, block, shared_bytes = self._native.dry_run(values)
        return Launch(on, entry, tuple(grid), tuple(block), shared_bytes)

    def estimate(self, *arguments: object) -> Estimate:
        """The launch's modelled time, from a run of the simulator on copies of arrays that are on the host."""
        values, _streams = self._read(arguments)
        entry, text = self._native.estimate(values)
        found = json.loads(text)
        return Estimate(entry, found["microseconds"], found["bound"], found["bounds"], found["model"])

    def check(self, *arguments: object) -> Check:
        """As `kopt check`: runs the kernel after each pass and as PTX, on copies of arrays that are on the host.

        `CheckError` names the first step that changes a result.
        """
        values, _streams = self._read(arguments)
        runs, entry, notes = self._native.check(self._kernel._module._program, values)
        return Check(runs, entry, tuple(notes))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        if self._stream is not None:
            raise TypeError("a launcher with a stream cannot be pickled")
        return type(self), (self._kernel, self._settings, None)

    def __repr__(self) -> str:
        return f"<kopt.Launcher {self._kernel.name}[{self._settings[0]}, {self._settings[1]}]>"

    def _read(self, arguments: tuple[object, ...]) -> tuple[list[object], Streams]:
        """The arguments as the native half takes them. They are valid while the streams and the originals live."""
        values, streams, deferred = list(arguments), Streams(self._stream), []
        try:
            for position, argument in enumerate(arguments):
                kind = type(argument)
                if read := READERS[kind] if kind in READERS else reader_for(kind):
                    value = values[position] = read(argument, streams)
                    if type(value) is Deferred:
                        deferred.append((position, value))
            for position, value in deferred:
                values[position] = value.read(streams)
        except _REFUSALS as error:
            raise self._unreadable(position, error) from error
        return values, streams

    def _unreadable(self, position: int, error: Exception) -> ArgumentError:
        inputs = [each for each in self._kernel.signature["parameters"] if each["role"] != "memref_part"]
        name = f" ({inputs[position]['name']})" if position < len(inputs) else ""
        return self._kernel._unfit(f"argument {position}{name}: {error}")

    def _fault_with_line(self, values: list[object]) -> str | None:
        """Repeats a launch that faulted on the simulator, with the line tables that the module does not pay for."""
        kernel = self._kernel._module._kernels_with_lines.get(self._kernel.symbol)
        return _native.Launcher(kernel, *self._settings).find_fault(values) if kernel else None
