"""Runs a command so that nothing it started outlives a hang."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.guest.machine import IMAGE, machine, on_host, reads_recordings
from tests.support.profilers import Command

NOBODY = 65534  # A user and a group.


@dataclass(frozen=True)
class Outcome:
    status: int | None  # As a shell gives it. None after a hang.
    out: str
    err: str


@contextmanager
def started(command: Command, folder: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """The command in a session of its own, whose process group is killed on the way out."""
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command.argv, env=command.environment(), cwd=folder, start_new_session=True, **(streams | options)
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(process: subprocess.Popen[bytes], deadline_s: float) -> Outcome:
    """Waits for the process, and for any daemon that kept its output open."""
    status = None
    try:
        out, err = process.communicate(timeout=deadline_s)
        status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    except subprocess.TimeoutExpired as expired:
        out, err = expired.stdout or b"", expired.stderr or b""
    return Outcome(status, out.decode(errors="replace"), err.decode(errors="replace"))


def run(command: Command, folder: Path, deadline_s: float, **options: Any) -> Outcome:
    if IMAGE and not reads_recordings(command.argv):
        return Outcome(*machine().run(command.argv, command.env, folder, deadline_s))
    with started(Command(on_host(command.argv), command.env), folder, **options) as process:
        return finish(process, deadline_s)
