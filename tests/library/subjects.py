"""Runs the library's hosts as processes, and reads what they save. STROBO_BUILD is the build folder."""

from __future__ import annotations

import json
import os
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.support.profilers import Command, Stack, output_of, parse_folded
from tests.support.running import run

BUILD = Path(os.environ.get("STROBO_BUILD", "build")).resolve()
STROBO = BUILD / "bin/strobo"
PROGRAMS = BUILD / "tests/library"
SHARED, STATIC = PROGRAMS / "subject_shared", PROGRAMS / "subject_static"
DEADLINE_S = 120
WORK_US = 100_000  # The CPU time of the subject's step `work`.


class HostTest(unittest.TestCase):
    """Each test has an empty folder, in which its programs run."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="strobo-library-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.errors = ""

    def lines_of(self, *argv: str | Path, status: int = 0, **variables: str) -> list[str]:
        """The output of a program that must end with this status. Its standard error is left in `errors`."""
        if "fork" in argv:  # A child cannot free what the parent's other threads may have been changing.
            variables["LSAN_OPTIONS"] = "detect_leaks=0"
        outcome = run(Command(argv, variables), self.folder, DEADLINE_S)
        self.assertEqual(outcome.status, status, outcome.out + outcome.err)
        self.errors = outcome.err
        return outcome.out.splitlines()

    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def info(self, name: str) -> Any:
        return json.loads(output_of(STROBO, "info", self.folder / name, "--json"))

    def report(self, name: str, *options: str) -> Any:
        return json.loads(output_of(STROBO, "report", self.folder / name, "--json", *options))

    def stacks_in(self, function: str, name: str, *options: str) -> list[Stack]:
        """Each begins with its thread, and weighs microseconds of CPU time."""
        folded = output_of(STROBO, "export", self.folder / name, "--format", "folded", *options)
        return [stack for stack in parse_folded(folded) if function in stack.frames]

    def assert_work(self, name: str, *options: str, works: int = 1) -> list[Stack]:
        stacks = self.stacks_in("plain_work", name, *options)
        self.assertAlmostEqual(sum(stack.weight for stack in stacks), works * WORK_US, delta=0.3 * works * WORK_US)
        return stacks

    def assert_annotated_work(self, name: str, works: int = 1) -> None:
        """The file has all that programs/annotated.c says."""
        for stack in self.assert_work(name, "--tag", "language=c", "--state", "gc", "--span", "c span", works=works):
            start = stack.frames.index("annotated_work")
            self.assertEqual(stack.frames[start:start + 3], ["annotated_work", "c label", "plain_work"])
        report = self.report(name, "--markers", "--frames")
        self.assertEqual([marker["name"] for marker in report["markers"]].count("c marker"), works)
        self.assertEqual([(each["name"], each["last"]) for each in report["counters"]], [("c counter", 42)])
        self.assertEqual([(each["name"], each["count"]) for each in report["tasks"]], [("c task", works)])
        self.assertEqual(report["spans"][0]["slowest"][0]["number"], 7)
        self.assertTrue(report["responsiveness"])
