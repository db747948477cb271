"""Runs a block's commands as a reader would, one after another."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from urllib.parse import urlsplit

from tests.control.subjects import Process, await_true
from tests.docs.blocks import Block
from tests.docs.claims import NOT_RUN
from tests.docs.subjects import SampleTest
from tests.library.subjects import DEADLINE_S, STROBO
from tests.support.profilers import Command
from tests.support.running import finish, run, started

SAMPLE_PID = "4312"


def commands_of(block: Block) -> list[str]:
    """Without their comments. In a transcript, they are the lines after a prompt."""
    lines = re.findall(r"^\$ (.*)", block.text, re.M) or block.text.replace("\\\n", "").splitlines()
    commands, pending = [], ""
    for line in lines:
        pending = (pending + "\n" + re.sub(r"(^| +)# .*", "", line)).strip()
        if pending and subprocess.run(["bash", "-nc", pending], capture_output=True).returncode == 0:
            commands.append(pending)
            pending = ""
    assert commands and not pending, f"{block} is not a whole script"
    return commands


class ShellTest(SampleTest):
    """Each command has a shell of its own, since `set -e` would miss a failure before `&&`."""

    def setUp(self) -> None:
        super().setUp()
        self.variables = {"PATH": f"{STROBO.parent}:{os.environ['PATH']}", "PPROF_TMPDIR": str(self.folder),
                          "STROBO_CONTROL_DIR": str(self.folder / "sockets")}
        self.stack = ExitStack()
        self.addCleanup(self.stack.close)
        self.lasting: list[tuple[Process, signal.Signals]] = []
        self.pid = self.address = ""  # Of what `strobo run` and `strobo serve` have started.

    def play(self, block: Block, says: Mapping[str, str] = {}, replacing: Mapping[str, str] = {}) -> str:
        """Every command must end with 0. One that has a key of `says` must print that pattern. Returns all output."""
        commands = commands_of(block)
        for words in (*says, *replacing):
            self.assertIn(words, "\n".join(commands), f"{block} has changed")
        outputs = []
        for written in commands:
            command = written
            for old, new in replacing.items():
                command = command.replace(old, new)
            self.assertFalse([words for words in NOT_RUN if words in command], f"{block}: {command}")
            outputs.append(self.enter(command.replace(SAMPLE_PID, self.pid or SAMPLE_PID)))
            for pattern in (pattern for words, pattern in says.items() if words in written):
                self.assertRegex(outputs[-1], pattern, f"{block}: {written}")
        self.end_lasting()
        return "".join(outputs)

    def enter(self, command: str) -> str:
        if command.startswith("strobo run "):
            service = self.launch(command.removesuffix("&"), signal.SIGTERM)
            self.assertEqual(service.line(), "ready")
            await_true(lambda: service.pid in self.listening(), "the program to listen")
            self.pid = str(service.pid)
            return ""
        if command.startswith("strobo serve") and "--help" not in command:  # Its usual port may be taken.
            url = self.launch(f"{command} --listen 0", signal.SIGINT).line()
            self.address = urlsplit(url).netloc
            self.assertRegex(self.address, r"^127\.0\.0\.1:\d+$")
            return url
        if command.startswith("strobo top "):
            top = self.launch(command, signal.SIGINT)
            lines = [top.line()]
            while not lines[-1].endswith("Function"):
                self.assertIsNone(top.process.poll(), lines)
                lines.append(top.line())
            return "\n".join([*lines, self.end_lasting(1)])
        outcome = run(Command(["bash", "-euo", "pipefail", "-c", command], self.variables), self.folder, DEADLINE_S)
        self.assertEqual(outcome.status, 0, f"{command}\n{outcome.out}{outcome.err}")
        return outcome.out + outcome.err

    def launch(self, command: str, ending: signal.Signals) -> Process:
        """For a command that goes on until it gets that signal."""
        shell = Command(["bash", "-c", f"exec {command}"], self.variables)
        process = Process(self.stack.enter_context(started(shell, self.folder, bufsize=0)))
        self.lasting.append((process, ending))
        return process

    def end_lasting(self, count: int | None = None) -> str:
        """Ends the latest ones, or all. Returns the rest of their output."""
        output = ""
        for _ in range(count or len(self.lasting)):
            lasting, ending = self.lasting.pop()
            lasting.process.send_signal(ending)
            outcome = finish(lasting.process, DEADLINE_S)
            self.assertEqual(outcome.status, 0, f"{lasting.process.args!r}\n{outcome.err}")
            output += outcome.out
        return output

    def listening(self) -> list[int]:
        listed = json.loads("".join(self.lines_of(STROBO, "ps", "--json", status=0, **self.variables)))
        return [each["pid"] for each in listed["programs"]]
