"""What a kind of program gives the runner."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benches.suite import Launch
from benches.toolchain import TIMEOUT_SECONDS, ToolError

from .dice import Dice

KERNEL = "fuzz"

# The contents of buffers, by the position of their argument.
Buffers = dict[int, np.ndarray]


@dataclass(frozen=True)
class Program:
    """A kernel and its launch. `judge` takes the kernel's file, and gives the buffers as they must be afterwards."""

    text: str
    launch: Launch
    judge: Callable[[Path, Launch], Buffers]


@dataclass(frozen=True)
class Kind:
    """A generator of programs.

    plant: a pattern and its replacement, which change a program as a faulty compiler might.
    may_refuse: whether the programs go beyond what kopt promises to compile.
    """

    suffix: str
    generate: Callable[[Dice], Program]
    plant: tuple[str, str]
    may_refuse: bool = False


def forked(judge: Callable[[Path, Launch], Buffers], file: Path, launch: Launch) -> Buffers:
    """Calls a judge that runs foreign code in a copy of this process. It must not crash, hang or complain."""
    log = file.with_name("judge.log")

    def prepare() -> None:
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        signal.alarm(TIMEOUT_SECONDS)

    try:
        with ProcessPoolExecutor(1, get_context("fork"), prepare) as pool:
            buffers = pool.submit(judge, file, launch).result()
    except BrokenExecutor as error:
        raise ToolError(f"it crashes or hangs: {log.read_text()[:500]}") from error
    if complaint := log.read_text().strip():
        raise ToolError(complaint[:500])
    return buffers
