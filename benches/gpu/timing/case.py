"""What a file in `gpu.cases` is written with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benches.suite import Launch

from ..bench import Bind
from ..device import Call, Gpu, parameters
from ..discover import collect
from ..outcome import is_selected

MULTIPROCESSORS = 132  # An H100's. Entries are chosen for it.
SMALL, INSIDE = "small", "inside"

Form = Callable[[Gpu, Launch], AbstractContextManager[Bind]]  # One way to compute what a kernel does.


@dataclass(frozen=True)
class Timed:
    """An OpenCL kernel, named as its file is.

    sizes: the arguments of `launch`, by `SET` or `SET:LABEL`. The set `small` is for the simulator. The set `inside`
        stays in L2, and all others start outside it.
    updated: the positions of the buffers that are both read and written, and so cross the memory bus twice.
    peers: libraries and other languages, by `NAME` or `NAME VARIANT`. The fastest variant counts.
    """

    source: Path
    launch: Callable[..., Launch]
    sizes: Mapping[str, Sequence[int]]
    updated: Sequence[int] = ()
    peers: Mapping[str, Form] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """A kernel at one size."""

    kernel: Timed
    size: str

    @property
    def name(self) -> str:
        """As in `saxpy@beyond`."""
        return f"{self.kernel.source.stem}@{self.size}"

    @property
    def group(self) -> str:
        """The size's set."""
        return self.size.split(":")[0]

    def launch(self) -> Launch:
        """The launch, with new buffers."""
        return self.kernel.launch(*self.kernel.sizes[self.size])


def cases(only: Sequence[str]) -> list[Case]:
    """The cases that `--only` takes, set by set."""
    found = [Case(kernel, size) for kernel in collect("cases", "KERNELS") for size in kernel.sizes]
    groups = list(dict.fromkeys(case.group for case in found))
    return sorted((case for case in found if is_selected(case.name, only)), key=lambda case: groups.index(case.group))


@contextmanager
def from_ptx(ptx: str, call: Call, gpu: Gpu, launch: Launch) -> Iterator[Bind]:
    """An entry that takes the launch's arguments."""
    with gpu.loaded(ptx) as module:
        yield lambda addresses: gpu.launcher(module, call, parameters(launch.arguments, addresses))


@contextmanager
def from_ptx_with_descriptors(ptx: str, call: Call, gpu: Gpu, launch: Launch) -> Iterator[Bind]:
    """An entry that takes each buffer as a memref's descriptor."""
    widened, positions = launch.with_descriptors()
    with from_ptx(ptx, call, gpu, widened) as bind:
        yield lambda addresses: bind({positions[index]: address for index, address in addresses.items()})
