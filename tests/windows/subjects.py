"""What the tests of Windows share. Beside each NAME.exe, the build puts a script NAME that runs it under Wine."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.library.subjects import BUILD
from tests.runtimes.subjects import RuntimeTest
from tests.support.profilers import Command
from tests.support.running import started

ROOT = Path(__file__).resolve().parents[2]
WINE = (ROOT / "cross/wine.sh", BUILD)
PROGRAMS = BUILD / "tests/windows"
NATIVE_STROBO = BUILD.parent / "build/bin/strobo"
SUBJECT = PROGRAMS / "subject"


def windows_path(path: Path) -> str:
    return "Z:" + str(path.resolve()).replace("/", "\\")


class WindowsTest(RuntimeTest):
    @contextmanager
    def serving(self, command: Command) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
        """Runs `subject serve` in some way until it has worked a while. Gives that process and the subject's id."""
        with started(command, self.folder) as process:
            assert process.stdout is not None
            pid = process.stdout.readline().decode().strip()
            self.assertRegex(pid, r"^\d+$")
            try:
                yield process, pid
            finally:
                if process.poll() is None:
                    self.terminate(pid)

    def terminate(self, pid: str) -> None:
        self.lines_of(SUBJECT, "terminate", pid)
