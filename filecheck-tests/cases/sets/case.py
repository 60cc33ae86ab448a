"""A launch with known answers."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Case:
    name: str
    source: str  # a file beside the set's cases.py
    kernel: str
    grid: object  # a number, or "X,Y,Z"
    block: object
    args: list  # arrays, numbers and words such as "local:256", in the kernel's order
    want: dict  # position -> contents afterwards (a masked element may be anything); None if the kernel must fault
    flags: str = ""
    ways: tuple = ("sim", "interp")  # each is what follows --on=
    ulp: int = 0  # 0 compares bits, except that any NaN stands for any other

    def words(self, way, folder):
        """Writes the arguments into `folder`, and returns what follows `kopt`."""
        args = []
        for position, arg in enumerate(self.args):
            if isinstance(arg, np.ndarray):
                np.save(folder / f"in{position}.npy", arg)
                arg = folder / f"in{position}.npy"
            args.append(str(arg))
        return [
            "run",
            str(self.source),
            f"--kernel={self.kernel}",
            f"--grid={self.grid}",
            f"--block={self.block}",
            *f"--on={way} {self.flags}".split(),
            *args,
            f"--out-dir={folder / 'out'}",
        ]

    def difference(self, folder):
        """What is wrong with the buffers that the run left, or None. A buffer not in `want` must be unchanged."""
        for position, arg in enumerate(self.args):
            path = folder / "out" / f"arg{position}.npy"
            if position not in self.want and not (isinstance(arg, np.ndarray) and path.exists()):
                continue
            try:
                got = np.load(path)
            except (OSError, ValueError, EOFError):
                return f"{path.name} is missing or unreadable"
            if (got.dtype, got.shape) != (arg.dtype, arg.shape):
                return f"{path.name} is {got.dtype}{got.shape}, not {arg.dtype}{arg.shape}"
            want = np.ma.asarray(self.want.get(position, arg)).astype(arg.dtype).reshape(arg.shape)
            bad = np.argwhere(~same(got, want.data, self.ulp) & ~np.ma.getmaskarray(want))
            if len(bad):
                at = tuple(bad[0])
                return f"arg{position}{bad[0].tolist()} is {got[at]}, not {want.data[at]} ({len(bad)} wrong)"
        return None


def same(got, want, ulp):
    if got.dtype.kind != "f":
        return got == want
    with np.errstate(all="ignore"):
        equal = (got == want) & (np.signbit(got) == np.signbit(want)) | np.isnan(got) & np.isnan(want)
        return equal | (ulp > 0) & (abs(got - want) <= ulp * np.spacing(abs(want)))
