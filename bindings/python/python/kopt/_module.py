"""A compiled module, and what can be learnt of its compilation."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

from . import _native
from ._errors import CompileError
from ._kernel import Kernel
from ._records import Diagnostic, Place, Remark, Step
from ._report import Report


class Part(NamedTuple):
    """One source of a module."""

    contents: bytes
    language: str
    name: str | None
    path: str | None


class Module:
    """What `compile` gives. Each kernel is an attribute, and also an item, as in `module["scale<float>"]`.

    `remarks`, `steps` and `report` each compile once more when they are first read.
    """

    diagnostics: tuple[Diagnostic, ...]
    """The warnings, and under `keep_going` the errors of the kernels that were left out."""
    kernels: tuple[Kernel, ...]
    """Every kernel."""

    def __init__(self, parts: list[Part], options: dict[str, Any]) -> None:
        self._inputs = (parts, options)
        self._program = _native.Program(parts, options)
        code, messages, clang_text = self._program.compile()
        self.diagnostics = tuple(Diagnostic(severity, text, Place._of(place)) for severity, text, place in messages)
        if code is None:
            # clang's own text has the source's lines too.
            others = [str(each) for each in self.diagnostics if each.message not in clang_text]
            raise CompileError((clang_text + "\n".join(others)).rstrip(), self.diagnostics)
        self._code = code
        self._by_name: dict[str, Kernel] = {}
        self.kernels = tuple(Kernel(self, kernel) for kernel in code.kernels())

    @cached_property
    def ptx(self) -> str:
        """The PTX, with the specialised entries."""
        return self._code.ptx()

    @property
    def plan(self) -> dict[str, Any] | None:
        """The launch plan as `--plan` writes it, unless `plan=False` was given."""
        text = self._code.plan()
        return json.loads(text) if text else None

    @property
    def is_cached(self) -> bool:
        """Whether it came from the cache on disk."""
        return self._code.is_cached

    @cached_property
    def remarks(self) -> tuple[Remark, ...]:
        """What the optimiser did and missed, in the source's order."""
        remarks = sorted(self._program.remarks(), key=lambda remark: remark[4] or ("", 0, 0))
        return tuple(Remark(*remark[:4], Place._of(remark[4])) for remark in remarks)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The code after each step, from the input to the PTX."""
        return tuple(Step(number, *step) for number, step in enumerate(self._program.steps()))

    @cached_property
    def report(self) -> Report:
        """The HTML page on the whole compilation."""
        return Report(self._program.report())

    @cached_property
    def _kernels_with_lines(self) -> dict[str, _native.Kernel]:
        code = self._program.compile_with_lines()
        return {kernel.symbol(): kernel for kernel in code.kernels()} if code else {}

    def __getitem__(self, name: str) -> Kernel:
        """The kernel with this symbol or name in the source. A template with one instance needs no arguments."""
        if name not in self._by_name:
            found = [kernel for kernel in self.kernels if kernel.symbol == name]
            found = found or [kernel for kernel in self.kernels if kernel._native.is_named(name)]
            if len(found) != 1:
                problem = "several kernels are named" if found else "there is no kernel"
                names = (kernel.name if kernel.name != name else kernel.symbol for kernel in found or self.kernels)
                raise KeyError(f"{problem} '{name}'; choose from: {', '.join(names)}")
            self._by_name[name] = found[0]
        return self._by_name[name]

    def __getattr__(self, name: str) -> Kernel:
        if "kernels" not in vars(self):
            raise AttributeError(name)
        try:
            kernel = vars(self)[name] = self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        return kernel

    def __contains__(self, name: str) -> bool:
        return any(kernel._native.is_named(name) for kernel in self.kernels)

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self.kernels)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(kernel.name for kernel in self.kernels if kernel.name.isidentifier())})

    def __reduce__(self) -> tuple[type[Self], tuple[list[Part], dict[str, Any]]]:
        """A pickle holds the sources and options, and so loads through the cache."""
        return type(self), self._inputs

    def __repr__(self) -> str:
        return f"<kopt.Module of {', '.join(kernel.name for kernel in self.kernels) or 'no kernel'}>"
