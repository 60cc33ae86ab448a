"""One kernel of a module."""

import json
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex

from . import _native
from ._errors import ArgumentError
from ._launcher import Launcher
from ._streams import handle_of

if TYPE_CHECKING:
    from ._module import Module

Sides = SupportsIndex | Sequence[SupportsIndex]
Chevrons = tuple[Sides, Sides] | tuple[Sides, Sides, int] | tuple[Sides, Sides, int, object]


class Kernel:
    """Launch it as `kernel[grid, block](*arguments)`. As in CUDA, shared bytes and a stream may follow the block."""

    def __init__(self, module: "Module", native: _native.Kernel) -> None:
        self._module = module
        self._native = native

    @property
    def name(self) -> str:
        """Its name in the source, such as `scale<float>`."""
        return self._native.name()

    @property
    def symbol(self) -> str:
        """The name of its general entry in the PTX."""
        return self._native.symbol()

    @property
    def entries(self) -> tuple[str, ...]:
        """The general entry, and then the specialised ones, the best first."""
        return tuple(self._native.entries())

    @property
    def signature(self) -> dict[str, Any]:
        """Its parameters, static shared bytes and required block, as `--signatures` writes them."""
        signature: dict[str, Any] = json.loads(self._native.signature())
        return signature

    def configure(
        self,
        grid: Sides,
        block: Sides,
        shared_bytes: int = 0,
        stream: object = None,
        *,
        on: Literal["cuda", "sim"] | None = None,
        entry: str | None = None,
        multiprocessors: int | None = None,
        step_limit: int | None = None,
    ) -> Launcher:
        """The kernel with this many blocks, and threads in a block. The keywords are the flags of `kopt run`.

        `stream` is a stream of PyTorch or CuPy, an object with `__cuda_stream__`, or a `CUstream` as an int.
        """
        settings = (grid, block, shared_bytes, on, entry, multiprocessors, step_limit)
        handle = None if stream is None else handle_of(stream)
        if handle is None and stream is not None:
            raise self._unfit(f"{stream!r} is no stream")
        return Launcher(self, settings, handle)

    def __getitem__(self, chevrons: Chevrons) -> Launcher:
        if not isinstance(chevrons, tuple) or not 2 <= len(chevrons) <= 4:
            raise self._unfit("a launch is kernel[grid, block] or kernel[grid, block, shared_bytes, stream]")
        return self.configure(*chevrons)

    def __call__(self, *arguments: object) -> NoReturn:
        raise self._unfit("a launch needs its grid and block, as in kernel[grid, block](…)")

    def __reduce__(self) -> tuple[Callable[..., Any], tuple["Module", str]]:
        return operator.getitem, (self._module, self.symbol)

    def __str__(self) -> str:
        return self._native.describe()

    def __repr__(self) -> str:
        return f"<kopt.Kernel {self}>"

    def _unfit(self, cause: str) -> ArgumentError:
        return ArgumentError(f"{cause}\n  the kernel is {self}")
