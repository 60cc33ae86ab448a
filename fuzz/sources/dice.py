"""Random choices that can be pruned, and numbers near the edges of their types."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

T = TypeVar("T")
FRACTION_BITS = {16: 10, 32: 23, 64: 52}


class Dice(random.Random):
    """The choices of one program. Those of each part are independent, so pruning one leaves the others as they were."""

    def __init__(self, seed: int, pruned: frozenset[int] = frozenset()) -> None:
        super().__init__(seed)
        self.origin, self.pruned = seed, pruned
        self.parts: list[int] = []
        self.biases: dict[str, int] = {}

    @contextmanager
    def part(self) -> Iterator[bool]:
        """Encloses a statement or an expression, and says whether to keep it."""
        key, resume = self.getrandbits(60), self.getrandbits(60)
        self.parts.append(key)
        self.seed(key)
        yield key not in self.pruned
        self.seed(resume)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: T) -> T:
        return self.choice(options)

    def form(self, weights: Mapping[T, float]) -> T:
        """One of some named functions. Each program favours a few, so that rare ones also meet each other."""
        scaled = [weight * self.bias(getattr(form, "__name__", "")) for form, weight in weights.items()]
        return self.choices(list(weights), scaled)[0]

    def bias(self, name: str) -> int:
        if name not in self.biases:
            self.biases[name] = random.Random(f"{self.origin} {name}").choice((1, 1, 3, 3, 3, 12))
        return self.biases[name]

    def integer(self, bits: int) -> int:
        """The bits of an integer."""
        match self.randrange(8):
            case 0:
                value = self.randint(-2, 2)
            case 1:
                value = self.randint(-8, 2 * bits)
            case 2:
                value = (1 << (bits - 1)) + self.pick(-2, -1, -1, 0, 0, 1)
            case 3:
                value = self.pick(1, 1, -1) * (1 << self.randrange(bits)) + self.pick(-1, 0, 0, 1)
            case 4:
                value = self.pick(1, -1) * self.getrandbits(self.randint(1, bits))
            case 5:  # Masks, and ties in a conversion to a float.
                value = (self.pick(1, -1) << self.randrange(bits)) + (1 << self.randrange(bits)) + self.pick(0, 0, 1)
            case _:
                value = self.getrandbits(bits)
        return value % (1 << bits)

    def floating(self, bits: int) -> int:
        """The bits of a float."""
        fraction = FRACTION_BITS[bits]
        top = (1 << (bits - 1 - fraction)) - 1
        sign = self.getrandbits(1) << (bits - 1)
        match self.randrange(8):
            case 0:  # Zero, infinity, and the ends of the normal numbers.
                return sign | self.pick(0, 0, top << fraction, (top << fraction) - 1, 1 << fraction)
            case 1:  # Subnormals and NaNs.
                exponent = self.pick(0, top)
            case 2:
                exponent = self.randrange(top)
            case 3:  # The ends of the integer types.
                exponent = min(top // 2 + self.pick(7, 8, 15, 16, 31, 32, 63, 64, fraction) - self.pick(0, 1), top - 1)
            case 4 | 5:
                return sign | int(np.array(self.randrange(12) / self.pick(1, 2), f"f{bits // 8}").view(f"u{bits // 8}"))
            case _:
                exponent = top // 2 + self.randint(-4, 12)
        return sign | exponent << fraction | self.integer(fraction)
