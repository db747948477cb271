"""Starts programs that listen in a folder of the test's own, and talks to them."""

from __future__ import annotations

import json
import os
import select
import shutil
import socket
import struct
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from tests.library.subjects import BUILD, DEADLINE_S, STROBO, HostTest
from tests.support.profilers import Command
from tests.support.running import Outcome, run, started

PROGRAMS = BUILD / "tests/control"
PLAIN, LINKED, TRACED = (PROGRAMS / f"service_{kind}" for kind in ("plain", "linked", "traced"))
SAVED = "saved.strobo"
STATUS, FEATURES, START, STOP, PAUSE, RESUME, SAVE, STREAM, READ, END = range(1, 11)

Value = TypeVar("Value")


def await_true(condition: Callable[[], Value], what: str = "a condition") -> Value:
    deadline = time.monotonic() + DEADLINE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return value


class Process:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.pid = process.pid

    def line(self) -> str:
        assert self.process.stdout and select.select([self.process.stdout], [], [], DEADLINE_S)[0], "it says nothing"
        return self.process.stdout.readline().decode().strip()

    def send(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")

    def tell(self, line: str) -> str:
        self.send(line)
        return self.line()

    def threads(self) -> list[str]:
        names = []
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            try:
                names.append((task / "comm").read_text().strip())
            except OSError:
                continue
        return sorted(names)


def request(action: int, version: int = 1) -> bytes:
    return b"\x89SC" + struct.pack("<BII", version, 3, 0) + bytes([1, 1, action])


class Caller:
    """Speaks the protocol as docs/protocol.md describes it."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        # With Python's own timeout, `connect` would fail at once while the program's queue of callers is full.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", int(DEADLINE_S), 0))
        self.socket.connect(str(path))
        self.socket.settimeout(DEADLINE_S)
        self.input = self.socket.makefile("rb")

    def reply(self) -> tuple[int, str, bytes]:
        """Its status, message and payload."""
        record_size, payload_size = struct.unpack("<II", self.input.read(12)[4:])
        record = self.input.read(record_size)
        return record[3], record[5:].decode(), self.input.read(payload_size)

    def call(self, action: int) -> tuple[int, str, bytes]:
        self.socket.sendall(request(action))
        return self.reply()

    def is_dismissed(self) -> bool:
        try:
            return self.input.read(1) == b""
        except ConnectionResetError:
            return True

    def close(self) -> None:
        self.input.close()
        self.socket.close()


class ControlTest(HostTest):
    def setUp(self) -> None:
        super().setUp()
        self.sockets = self.folder / "sockets"
        self.variables = {"STROBO_CONTROL_DIR": str(self.sockets)}
        self.stack = ExitStack()
        self.addCleanup(self.stack.close)

    def need(self, holds: bool, what: str) -> None:
        if not holds:
            self.skipTest(f"this needs {what}")

    def launch(self, *argv: str | Path, **variables: str) -> Process:
        command = Command(argv, self.variables | variables)
        return Process(self.stack.enter_context(started(command, self.folder, stdin=subprocess.PIPE, bufsize=0)))

    def start(self, *argv: str | Path, **variables: str) -> Process:
        service = self.launch(*argv, **variables)
        self.assertEqual(service.line(), "ready")
        return service

    def run_service(self, *options: str, program: Path = PLAIN) -> Process:
        return self.start(STROBO, "run", *options, "--", program)

    def strobo(self, *words: str | int | Path, status: int = 0) -> Outcome:
        outcome = run(Command([STROBO, *map(str, words)], self.variables), self.folder, DEADLINE_S)
        self.assertEqual(outcome.status, status, outcome.out + outcome.err)
        return outcome

    def status(self, pid: int) -> Any:
        return json.loads(self.strobo("ctl", pid, "status", "--json").out)

    def listed(self) -> list[int]:
        return [each["pid"] for each in json.loads(self.strobo("ps", "--json").out)["programs"]]

    def await_streams(self, pid: int, count: int) -> None:
        await_true(lambda: pid in self.listed() and self.status(pid)["streams"] == count, f"{count} streams")

    def socket_of(self, pid: int) -> Path:
        return next(self.sockets.glob(f"{pid}-*.sock"))

    def caller(self, pid: int) -> Caller:
        caller = Caller(self.socket_of(pid))
        self.addCleanup(caller.close)
        return caller

    def cpu_ms(self, function: str, name: str = SAVED) -> float:
        return sum(stack.weight for stack in self.stacks_in(function, name)) / 1000

    def assert_cpu(self, function: str, ms: int, name: str = SAVED) -> None:
        self.assertAlmostEqual(self.cpu_ms(function, name), ms, delta=0.3 * ms)

    def share_product(self) -> Path:
        """A copy that another user, or a container without the build folder, can run. Returns its `strobo`."""
        self.folder.chmod(0o755)
        for part in ("bin/strobo", "lib/strobo/libstrobo-agent.so", "tests/control/service_plain"):
            (self.folder / part).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(BUILD / part, self.folder / part)
            except OSError:
                shutil.copy(BUILD / part, self.folder / part)
        return self.folder / "bin/strobo"
