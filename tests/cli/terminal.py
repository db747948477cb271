"""Runs a program on a real terminal."""

from __future__ import annotations

import fcntl
import os
import select
import struct
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.library.subjects import DEADLINE_S
from tests.support.profilers import Command
from tests.support.running import started


class Terminal:
    def __init__(self, screen: int) -> None:
        self.screen = screen

    def type(self, keys: str) -> None:
        os.write(self.screen, keys.encode())

    def read(self, until: str | None = None) -> str:
        """What is shown from now on: up to and including this text, or else until the program has ended."""
        shown = b""
        while until is None or until.encode() not in shown:
            assert select.select([self.screen], [], [], DEADLINE_S)[0], f"nothing follows {shown!r}"
            try:
                shown += os.read(self.screen, 4096)
            except OSError:
                assert until is None, f"it ended after {shown!r}"
                break
        return shown.decode(errors="replace")


@contextmanager
def on_terminal(command: Command, folder: Path) -> Iterator[Terminal]:
    screen, device = os.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    try:
        with started(command, folder, stdin=device, stdout=device, stderr=device,
                     preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)):
            os.close(device)
            yield Terminal(screen)
    finally:
        os.close(screen)
