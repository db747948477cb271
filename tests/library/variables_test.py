"""A profile from launch to exit, set up by the environment alone."""

from __future__ import annotations

import os
import shutil
import signal

from tests.library.subjects import SHARED, STATIC, HostTest
from tests.support.running import NOBODY


class Variables(HostTest):
    def test_output_starts_at_launch_and_saves_at_exit(self) -> None:
        for subject in (SHARED, STATIC):
            (self.folder / "out").unlink(missing_ok=True)
            self.lines_of(subject, "work", "chdir=/", STROBO_OUTPUT="out")
            self.assertEqual(self.errors, "")
            self.assert_annotated_work("out")

    def test_without_output_nothing_starts(self) -> None:
        self.assertEqual(self.lines_of(SHARED, "timers", STROBO_INTERVAL="1ms"), ["timers 0"])
        self.assertEqual(self.files(), [])

    def test_each_program_gets_its_own_file_by_its_pid(self) -> None:
        pids = self.lines_of(SHARED, "pid", f"system='{SHARED}' pid work", "work", STROBO_OUTPUT="out-%p")
        self.assertEqual(self.files(), sorted(f"out-{pid}" for pid in pids))
        for name in self.files():
            self.assert_work(name)

    def test_intervals_have_units(self) -> None:
        for text, rate in (("100us", 10_000), ("0.5ms", 2000), ("2 s", 0.5)):
            self.lines_of(SHARED, STROBO_OUTPUT="out", STROBO_INTERVAL=text)
            self.assertAlmostEqual(self.info("out")["rate_asked_hz"], rate)

    def test_mode_threads_and_features(self) -> None:
        self.lines_of(SHARED, "work", "thread=Render", "thread=audio", STROBO_OUTPUT="out", STROBO_MODE="cpu",
                      STROBO_THREADS="render", STROBO_FEATURES="leaf,-tasks")
        info = self.info("out")
        self.assertEqual((info["mode"], set(info["features"])), ("cpu", {"stacks", "leaf", "script", "tracks"}))
        self.assertEqual({stack.frames[0] for stack in self.assert_work("out")}, {"Render"})

    def test_ring_and_ring_file(self) -> None:
        self.lines_of(SHARED, "work", STROBO_OUTPUT="out", STROBO_RING="1MB", STROBO_RING_FILE="ring")
        self.assert_work("ring")
        self.assertLess((self.folder / "ring").stat().st_size, 2 << 20)

    def test_the_signal_by_number_or_name(self) -> None:
        plain = set(self.lines_of(SHARED, "handled")[0].split())
        for text, number in (("40", 40), ("SIGPROF", int(signal.SIGPROF))):
            handled = set(self.lines_of(SHARED, "handled", STROBO_OUTPUT="out", STROBO_SIGNAL=text)[0].split())
            self.assertEqual(handled - plain, {str(number)})

    def test_a_bad_value_gives_one_line_and_the_program_runs_on(self) -> None:
        bad = [("INTERVAL", "5"), ("INTERVAL", "1ns"), ("INTERVAL", "9" * 30 + "s"), ("MODE", "fast"), ("RING", "1"),
               ("RING", "many"), ("FEATURES", "stakcs"), ("SIGNAL", "SIGKILL"), ("SIGNAL", "what"),
               ("RING_FILE", "missing/ring"), ("OUTPUT", "missing/out")]
        for name, value in bad:
            with self.subTest(name=name, value=value):
                variables = {"STROBO_OUTPUT": "out", f"STROBO_{name}": value}
                self.assertEqual(self.lines_of(SHARED, "secure", status=0, **variables), ["secure 0"])
                self.assertRegex(self.errors, r"\Astrobo: .+\n\Z")
                self.assertEqual(self.files(), [])


class Setuid(HostTest):
    def test_variables_are_ignored(self) -> None:
        if os.geteuid() != 0:
            self.skipTest("only root can make a setuid program")
        program = self.folder / "subject"
        shutil.copy(STATIC, program)
        for path in (self.folder, program):
            os.chown(path, NOBODY, NOBODY)
        program.chmod(0o4700)
        # It dies before a leak checker would, which cannot work in a setuid program.
        steps = ("secure", "timers", f"kill={int(signal.SIGKILL)}")
        secure, timers = self.lines_of(program, *steps, status=137, STROBO_OUTPUT="out", STROBO_RING_FILE="ring")
        if secure == "secure 0":
            self.skipTest("setuid has no effect here")
        self.assertEqual((timers, self.files()), ("timers 0", ["subject"]))
        program.chmod(0o700)
        self.lines_of(program, *steps, status=137, STROBO_OUTPUT="out", STROBO_RING_FILE="ring")
        self.assertIn("ring", self.files())
