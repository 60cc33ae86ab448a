"""Runs a program, with a time limit, and measures what it takes."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TIMEOUT_SECONDS = 50
LONG_TIMEOUT_SECONDS = 300  # For inputs that are large, or that others wrote.


class ToolError(Exception):
    """A tool is missing, or it failed."""


@dataclass(frozen=True)
class Finished:
    """A process that has ended. Its time and memory include its children's."""

    name: str
    status: int
    stdout: str
    stderr: str
    cpu_seconds: float
    megabytes: float

    @property
    def printed(self) -> str:
        """Both streams."""
        return self.stdout + self.stderr

    def first_error(self) -> str:
        """The first line of standard error that reports one."""
        lines = self.stderr.splitlines() or [f"exit status {self.status}"]
        return next((line for line in lines if "error" in line), lines[0])

    def cause(self) -> str:
        """The first error, without its source location."""
        return re.sub(r"^.*?error\s*: ", "", self.first_error())


class ProcessError(ToolError):
    """A program ends with a status other than 0."""

    def __init__(self, finished: Finished) -> None:
        super().__init__(finished)
        self.finished = finished

    def __str__(self) -> str:
        done = self.finished
        return f"{done.name} exits with {done.status}: {' '.join(done.stderr.split())[:300]}"


def attempt(
    *command: str | Path,
    stdin: str = "",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    seconds: float = TIMEOUT_SECONDS,
) -> Finished:
    """Runs a command, which may fail. `variables` add to the environment. After `seconds` it is killed."""
    name, is_late = Path(command[0]).name, threading.Event()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        environment = {**os.environ, **variables} if variables else None
        try:
            process = subprocess.Popen(command, stdin=given, stdout=output, stderr=errors, cwd=folder, env=environment)
        except OSError as error:
            raise ToolError(f"{name}: {error}") from error

        def stop() -> None:
            is_late.set()
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)

        timer = threading.Timer(seconds, stop)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)  # Popen's own wait gives no usage.
        finally:
            timer.cancel()
            timer.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        stdout, stderr = (stream.read().decode(errors="replace") for stream in (output, errors))
    if is_late.is_set() and process.returncode:
        stderr = f"error: no result after {seconds:g} seconds\n{stderr}"
    return Finished(name, process.returncode, stdout, stderr, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(
    *command: str | Path,
    stdin: str = "",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    seconds: float = TIMEOUT_SECONDS,
) -> Finished:
    """As `attempt`, but the command must succeed."""
    done = attempt(*command, stdin=stdin, folder=folder, variables=variables, seconds=seconds)
    if done.status:
        raise ProcessError(done)
    return done
