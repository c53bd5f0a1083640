"""Runs programs, each with a time limit, and none of them beyond its check."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# Far more than any step takes, so that a busy machine fails nothing.
TIMEOUT_S = 60
# The caller's own KRAIT_* variables would change the defaults.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("KRAIT_")}

# A small room on a free port, which ends by itself if the gate is killed.
SERVE = "krait serve --bind 127.0.0.1:0 --threads 1 --seed 1 --seconds 180"


class Failure(Exception):
    """A check cannot go on."""


def tail(output: str) -> str:
    return "".join(f"\n  {line}" for line in output.strip().splitlines()[-12:])


def attempt(command: list[str], stdin: str = "", timeout_s: int = TIMEOUT_S) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=ENVIRONMENT, timeout=timeout_s, check=False
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{shlex.join(command)} did not end within {timeout_s} s") from None


def run(command: list[str], stdin: str = "", timeout_s: int = TIMEOUT_S) -> str:
    """The standard output of a command that must succeed."""
    done = attempt(command, stdin, timeout_s)
    if done.returncode != 0:
        shown = shlex.join([command[0], *(word for word in command[1:] if not word.startswith("--extern"))])
        raise Failure(f"{shown} exited with {done.returncode}:{tail(done.stderr or done.stdout)}")
    return done.stdout


@dataclass
class Background:
    """A running program. `log` has both its standard output and its standard error."""

    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def wait_for(self, what: str, probe: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            over = self.process.poll() is not None or time.monotonic() > deadline
            if found := probe():
                return found
            if over:
                raise Failure(f"{self.name} never gave {what}:{tail(self.log.read_text())}")
            time.sleep(0.05)

    def printed(self, pattern: str) -> re.Match[str]:
        return self.wait_for(f"`{pattern}`", lambda: re.search(pattern, self.log.read_text(), re.MULTILINE))

    def address(self, protocol: str) -> str:
        """From the `listening` line."""
        return self.printed(rf"^listening .*\b{protocol}=(127\.0\.0\.1:\d+)\s")[1]

    def boot_id(self) -> str:
        return self.printed(r"(krait-boot-[\w.-]+)[^\w.-]")[1]

    def stop(self) -> int:
        """Lets it finish its files, and gives its exit code."""
        self.process.terminate()
        self.wait_for("an exit after SIGTERM", lambda: self.process.poll() is not None)
        return self.process.returncode


@contextmanager
def background(command: list[str]) -> Iterator[Background]:
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=ENVIRONMENT) as process,
    ):
        try:
            yield Background(shlex.join(command), process, Path(log.name))
        finally:
            process.kill()
