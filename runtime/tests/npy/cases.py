"""`write DIR` saves arrays as NumPy does. `check DIR` compares what was made of them with NumPy's own reading."""

import sys
import warnings
from pathlib import Path

import numpy as np

NESTED = [("id", ">u2"), ("inner", [("xy", ">f4", (2, 2)), ("tag", "S3")], (2,)), ("wide", "<U2")]
TYPES = [
    *["?", "i1", "u1", "<i2", ">u2", ">i4", "<u8", "<f2", ">f2", "<f4", ">f4", ">f8", "<c8", ">c16", "V2", ">M8[ns]"],
    NESTED,
    np.dtype([("a", "u1"), ("b", "<f8")], align=True),
    [("é", "<f4"), ('it\'s "so"\t\\\x7f', "<i4")],
    [(("a title", "name"), "<f4")],
    [],
]


def arrays():
    def filled(dtype, shape):
        size = np.dtype(dtype).itemsize * int(np.prod(shape))
        return np.ndarray(shape, dtype, bytes(n * 7 % 2 if dtype == "?" else n * 7 % 101 for n in range(size)))

    for dtype in TYPES:
        for shape in [(), (5,), (0,), (2, 0, 3), (2, 3, 4)]:
            yield filled(dtype, shape), None
        if not np.dtype(dtype).isalignedstruct:  # NumPy leaves a copy's padding unset.
            yield np.asfortranarray(filled(dtype, (2, 3, 4))), None
    yield filled("<f4", (3,)), (2, 0)
    yield filled(">f4", (3,)), (3, 0)
    yield filled([("温度", "<f4")], (3,)), None
    yield filled([(f"field{n}", "u1") for n in range(4000)], (2,)), None


def write(folder):
    for index, (array, version) in enumerate(arrays()):
        with open(folder / f"{index}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
    np.save(folder / "objects.bad", np.array([1, "a"], object))
    np.save(folder / "object_field.bad", np.zeros(1, [("a", "O")]))
    np.savez(folder / "archive.bad", np.zeros(1))
    np.savetxt(folder / "text.bad", np.zeros(1))


def check(folder):
    for index, (array, _) in enumerate(arrays()):
        copy = np.load(folder / f"{index}.copy", max_header_size=1 << 20)
        assert (copy.shape, copy.dtype.names, copy.tobytes()) == (array.shape, array.dtype.names, array.tobytes()), (
            index
        )
        assert copy.dtype == array.dtype or "title" in str(array.dtype), index
        little = array.astype(array.dtype.newbyteorder("<")) if ">" in str(array.dtype) else array
        assert (folder / f"{index}.raw").read_bytes() == little.tobytes(), index


warnings.simplefilter("ignore")
{"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
