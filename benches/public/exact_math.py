"""OpenCL C's math functions in `long double`, with the bounds that its specification sets on their errors."""

import ctypes
import ctypes.util
from collections.abc import Callable

import numpy as np

Array = np.ndarray
Exact = np.longdouble
PI = 4 * np.arctan(Exact(1))


class LongDouble(ctypes.c_longdouble):
    """ctypes would round a plain `c_longdouble` result to a Python float."""


def from_libm(name: str) -> Callable[[Array], Array]:
    function = ctypes.CDLL(ctypes.util.find_library("m"))[name]
    function.restype = LongDouble
    return lambda x: np.frombuffer(b"".join(bytes(function(LongDouble(float(it)))) for it in x), Exact)


def sinpi(x: Array) -> Array:
    whole = np.rint(x)
    return np.asarray(np.sin((x - whole) * PI) * (1 - 2 * np.abs(np.fmod(whole, 2))))


def cospi(x: Array) -> Array:
    return sinpi(0.5 - np.abs(np.fmod(x, 2)))


def remainder(x: Array, y: Array) -> Array:
    size, rest = np.abs(y), np.fmod(np.abs(x), 2 * np.abs(y))
    nearest = np.where(rest <= size / 2, rest, np.where(rest < 1.5 * size, rest - size, rest - 2 * size))
    return np.asarray(nearest * np.copysign(1, x))


def powr(x: Array, y: Array) -> Array:
    return np.where(np.isnan(np.log(x) * y), np.nan, np.abs(x) ** y)


def rootn(x: Array, n: Array) -> Array:
    root = np.abs(x) ** (1 / n.astype(Exact))
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((x < 0) | (n == 0), np.nan, root))


# Each call, the most ulps that it may be off by in `float` and `double`, the same in `half`, and its exact value.
FUNCTIONS: list[tuple[str, float, float, Callable[..., Array]]] = [
    ("acos(x)", 4, 2, np.arccos),
    ("acosh(x)", 4, 2, np.arccosh),
    ("acospi(x)", 5, 2, lambda x: np.arccos(x) / PI),
    ("asin(x)", 4, 2, np.arcsin),
    ("asinh(x)", 4, 2, np.arcsinh),
    ("asinpi(x)", 5, 2, lambda x: np.arcsin(x) / PI),
    ("atan(x)", 5, 2, np.arctan),
    ("atan2(x, y)", 6, 2, np.arctan2),
    ("atan2pi(x, y)", 6, 2, lambda x, y: np.arctan2(x, y) / PI),
    ("atanh(x)", 5, 2, np.arctanh),
    ("atanpi(x)", 5, 2, lambda x: np.arctan(x) / PI),
    ("cbrt(x)", 2, 2, np.cbrt),
    ("ceil(x)", 0, 0, np.ceil),
    ("cos(x)", 4, 2, np.cos),
    ("cosh(x)", 4, 2, np.cosh),
    ("cospi(x)", 4, 2, cospi),
    ("degrees(x)", 2, 2, lambda x: x * 180 / PI),
    ("erf(x)", 16, 4, from_libm("erfl")),
    ("erfc(x)", 16, 4, from_libm("erfcl")),
    ("exp(x)", 3, 2, np.exp),
    ("exp10(x)", 3, 2, lambda x: Exact(10) ** x),
    ("exp2(x)", 3, 2, np.exp2),
    ("expm1(x)", 3, 2, np.expm1),
    ("fdim(x, y)", 0.5, 0.5, lambda x, y: np.where(x <= y, 0, x - y)),
    ("floor(x)", 0, 0, np.floor),
    ("fmod(x, y)", 0, 0, np.fmod),
    ("frexp(x, &out)", 0, 0, lambda x: np.frexp(x)[0]),
    ("hypot(x, y)", 4, 2, np.hypot),
    ("ldexp(x, n)", 0.5, 0.5, np.ldexp),
    ("log(x)", 3, 2, np.log),
    ("log10(x)", 3, 2, np.log10),
    ("log1p(x)", 2, 2, np.log1p),
    ("log2(x)", 3, 2, np.log2),
    ("logb(x)", 0, 0, from_libm("logbl")),
    ("pow(x, y)", 16, 4, np.power),
    ("pown(x, n)", 16, 4, lambda x, n: x ** n.astype(Exact)),
    ("pown(x, 4)", 16, 4, lambda x: x**4),
    ("powr(x, y)", 16, 4, powr),
    ("radians(x)", 2, 2, lambda x: x * PI / 180),
    ("remainder(x, y)", 0, 0, remainder),
    ("remquo(x, y, &out)", 0, 0, remainder),
    ("rint(x)", 0, 0, np.rint),
    ("rootn(x, n)", 16, 4, rootn),
    ("round(x)", 0, 0, from_libm("roundl")),
    ("rsqrt(x)", 2, 1, lambda x: 1 / np.sqrt(x)),
    ("sin(x)", 4, 2, np.sin),
    ("sinh(x)", 4, 2, np.sinh),
    ("sinpi(x)", 4, 2, sinpi),
    ("sqrt(x)", 0.5, 0.5, np.sqrt),
    ("tan(x)", 5, 2, np.tan),
    ("tanh(x)", 5, 2, np.tanh),
    ("tanpi(x)", 6, 2, lambda x: np.where(cospi(x) == 0, sinpi(x) * np.inf, sinpi(x) / cospi(x))),
    ("tgamma(x)", 16, 4, from_libm("tgammal")),
    ("trunc(x)", 0, 0, np.trunc),
    ("x / y", 0.5, 0.5, np.divide),
]
