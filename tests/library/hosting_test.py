"""What needs a process of its own: ways to link, signals, sudden ends and `strobo record`."""

from __future__ import annotations

import os
import re
import signal
from pathlib import Path

from tests.library.subjects import BUILD, PROGRAMS, SHARED, STATIC, STROBO, HostTest
from tests.support.profilers import output_of

LIBRARY = BUILD / "lib/libstrobo.so"
URG, PROF, REAL_TIME = int(signal.SIGURG), int(signal.SIGPROF), signal.SIGRTMIN + 2
ALL_RECEIVED = f"received 50, sum {sum(range(51))}"


def symbols(*arguments: str | Path) -> list[str]:
    return output_of("nm", "--format=just-symbols", *arguments).split()


def needed_by(binary: Path) -> set[str]:
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", binary)))


class Linking(HostTest):
    def test_dynamically_or_statically_from_c(self) -> None:
        for subject in (SHARED, STATIC):
            self.assertEqual(any("strobo" in name for name in needed_by(subject)), subject is SHARED)
            self.lines_of(subject, "start", "work", "thread=other", "save=out", "destroy")
            self.assert_annotated_work("out", works=2)

    def test_by_a_plugin_that_is_loaded_and_unloaded(self) -> None:
        loader, plugin = PROGRAMS / "loader", PROGRAMS / "libsubject.so"
        self.assertFalse(any("strobo" in name for name in needed_by(loader)))
        self.assertEqual(self.lines_of(loader, plugin, "start", "work", "save=out", "destroy"), ["unloaded"] * 2)
        self.assert_annotated_work("out")

    def test_exports_only_its_own_names(self) -> None:
        names = symbols("--dynamic", "--defined-only", LIBRARY)
        self.assertIn("strobo_profiler_start", names)
        self.assertEqual([name for name in names if not name.startswith("strobo_")], [])

    def test_compiled_out_annotations_refer_to_nothing(self) -> None:
        for variable, wanted in (("ENABLED_OBJECTS", True), ("DISABLED_OBJECTS", False)):
            for path in os.environ[variable].split("|"):
                references = [name for name in symbols("--undefined-only", path) if "strobo" in name]
                self.assertEqual(bool(references), wanted, f"{path}: {references}")


class Dependencies(HostTest):
    def test_only_the_c_library(self) -> None:
        needed = needed_by(LIBRARY)
        if any(re.match("lib[a-z]+san", name) for name in needed):
            self.skipTest("this build is sanitized")
        self.assertEqual(needed - {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}, {"libc.so.6"})


class Signals(HostTest):
    def newly_handled(self, *steps: str) -> set[int]:
        before, after = self.lines_of(SHARED, "handled", *steps, "handled")
        return {int(number) for number in set(after.split()) - set(before.split())}

    def test_one_is_taken_and_the_host_may_choose_it(self) -> None:
        self.assertEqual(self.newly_handled("start"), {URG})
        for chosen in (PROF, REAL_TIME):
            steps = (f"choose={chosen}", f"block={URG}", "start", "work", "save=out")
            self.assertEqual(self.newly_handled(*steps), {chosen})
            self.assert_work("out")

    def test_no_fast_clock_can_fill_the_queue_of_a_real_time_one(self) -> None:
        self.lines_of(SHARED, f"choose={REAL_TIME}", "start", "work", "save=out")
        info = self.info("out")
        self.assertEqual(info["source"], "cputimer")
        self.assertIn("real-time signal", str(info["notices"]))

    def test_the_choice_cannot_change_after_a_start(self) -> None:
        self.assertRegex(self.lines_of(SHARED, "start", f"choose={PROF}", status=1)[0], "^status 2: .*signal")

    def test_states_alone_take_none_and_send_none(self) -> None:
        self.assertEqual(self.newly_handled("states_only", "start", "work", "save=out"), set())
        states = {each["name"]: each["weight"] for each in self.report("out", "--metric", "wall")["states"]}
        self.assertGreater(states["gc"], 50e6)
        steps = (f"handle={URG}", "states_only", "start", "work", "received", "timers")
        self.assertEqual(self.lines_of(SHARED, *steps), ["received 0, sum 0", "timers 0"])

    def test_a_foreign_one_reaches_the_earlier_handler_and_no_sample_does(self) -> None:
        for number in (URG, REAL_TIME):
            start = (f"handle={number}", f"choose={number}", "start", "work")
            self.assertEqual(self.lines_of(SHARED, *start, f"send={number}", "received"), [ALL_RECEIVED])
            self.assertEqual(self.lines_of(SHARED, *start, "destroy", f"send={number}", "received"), [ALL_RECEIVED])
        steps = (f"handle_plainly={URG}", "start", f"send={URG}", "received")
        self.assertEqual(self.lines_of(SHARED, *steps), ["received 50, sum 0"])

    def test_a_foreign_one_without_a_handler_does_what_it_did(self) -> None:
        self.lines_of(SHARED, "start", f"kill={URG}", "work")
        self.lines_of(SHARED, f"choose={PROF}", "start", f"kill={PROF}", "work", status=128 + PROF)

    def test_samples_stay_off_a_small_signal_stack_that_the_thread_had(self) -> None:
        self.lines_of(SHARED, "small_signal_stack", "start", "work", "save=out")
        self.assert_work("out")

    def test_a_sample_that_comes_after_the_stop_is_ignored(self) -> None:
        late = (f"choose={PROF}", "start", f"block={PROF}", f"await={PROF}", "destroy", f"unblock={PROF}", "received")
        self.assertEqual(self.lines_of(SHARED, *late), ["received 0, sum 0"])
        self.assertEqual(self.lines_of(SHARED, f"handle={PROF}", *late), ["received 0, sum 0"])


class Endings(HostTest):
    def test_a_ring_file_holds_the_latest_samples_after_sigkill(self) -> None:
        steps = ("ring_file=ring", "start", "thread=early", "flood", "work", f"kill={int(signal.SIGKILL)}")
        self.lines_of(SHARED, *steps, status=128 + signal.SIGKILL)
        self.assert_annotated_work("ring")
        file = self.info("ring")["file"]
        self.assertEqual((file["cut"], file["damaged_blocks"], file["damaged_records"]), (False, 0, 0))
        self.assertLess(file["bytes"], 2 * 256 * 1024)
        self.assertEqual((self.folder / "ring").stat().st_mode & 0o077, 0)

    def test_a_program_may_exit_while_its_profiler_runs(self) -> None:
        self.lines_of(SHARED, "start", "work")
        self.assertEqual((self.errors, self.files()), ("", []))

    def test_a_program_may_exit_from_a_handler_that_interrupted_a_marker(self) -> None:
        for _ in range(5):
            self.lines_of(SHARED, "exit_from_handler", STROBO_OUTPUT="out", STROBO_RING="256KB")
            self.assertFalse(self.info("out")["file"]["cut"])

    def test_the_programs_fork_handlers_may_call_the_library(self) -> None:
        self.lines_of(SHARED, "atfork", "start", "fork", "start", "work", "save=out")
        self.assert_work("out")

    def test_a_forked_child_starts_afresh_and_leaves_the_ring_file_alone(self) -> None:
        child = self.lines_of(SHARED, "start", "work", "fork", "start", "work", "save=out", "pid")
        self.assert_annotated_work("out")
        self.assertEqual([str(process["pid"]) for process in self.report("out")["processes"]], child)
        self.lines_of(SHARED, "ring_file=ring", "start", "work", "fork", "work", "work", "destroy")
        self.assert_work("ring")


class UnderRecord(HostTest):
    RECORD = (STROBO, "record", "-o", "recorded", "--")

    def test_annotations_appear_in_its_file(self) -> None:
        for subject in (SHARED, STATIC):
            self.lines_of(*self.RECORD, subject, "work", "thread=other")
            self.assert_annotated_work("recorded", works=2)
            self.assertIn("other", [thread["name"] for thread in self.report("recorded")["threads"]])

    def test_the_programs_own_profiler_shares_one_core_with_it(self) -> None:
        steps = ("work", "timers", "start", "work", "timers", "save=own", "destroy", "work")
        alone = self.lines_of(SHARED, *steps)
        for subject in (SHARED, STATIC):
            before, after = self.lines_of(*self.RECORD, subject, *steps)
            self.assertEqual([before, after], [alone[1]] * 2, "a second core would have a timer of its own")
            self.assert_annotated_work("own")
            self.assert_annotated_work("recorded", works=3)
