"""`strobo record` on programs that know nothing of it."""

import json
import shutil
import time

from tests.library.subjects import BUILD, DEADLINE_S, STROBO
from tests.runtimes.subjects import SAVED
from tests.support.profilers import Command
from tests.support.running import finish
from tests.windows.subjects import NATIVE_STROBO, PROGRAMS, ROOT, SUBJECT, WINE, WindowsTest


class Truth(WindowsTest):
    def test_a_split_is_within_three_points_of_the_programs_own(self) -> None:
        own = {name: int(ns) for name, ns in map(str.split, self.record(Command([SUBJECT, "split"])))}
        found = self.costs("total")
        for name, ns in own.items():
            share = 100 * found[name] / sum(found[each] for each in own)
            print(f"{name}: {share:.2f}% for {100 * ns / sum(own.values()):.2f}%")
            self.assertAlmostEqual(share, 100 * ns / sum(own.values()), delta=3)
        self.assertEqual(self.info(SAVED)["source"], "suspension")


class WholeStacks(WindowsTest):
    def test_of_a_program_that_allocates_throws_and_probes_its_stack(self) -> None:
        self.record(Command([SUBJECT, "busy"]), "--mode", "cpu")
        stacks = self.info(SAVED)["stacks"]
        print(stacks)
        self.assertGreater(stacks["whole"], 500)
        self.assertLessEqual(stacks["cut"], stacks["whole"] / 1000)
        for function in ("allocator", "sorter", "catcher", "large_frame"):
            self.assertEqual(self.paths_to(function, ["wmain"]), {f"wmain {function}"})


class Stress(WindowsTest):
    def test_threads_allocate_throw_and_load_dlls_for_a_minute(self) -> None:
        self.record(Command([SUBJECT, "stress", "60"]), "--features", "allocations")
        # Both DLLs are loaded at one address, so a stale name would show as a call from one to the other.
        names = ["first_caller", "first_work", "second_caller", "second_work"]
        for order in ("first", "second"):
            work = f"{order}_work"
            self.assertLessEqual(self.paths_to(work, names), {f"{order}_caller {work}", work})
            self.assert_has_path(["loader", f"{order}_caller", f"{order}_work"])


class Commands(WindowsTest):
    def test_work_and_waits_have_their_stacks(self) -> None:
        self.record(Command([SUBJECT, "work"]))
        self.assertAlmostEqual(self.costs("total")["plain_work"], 200e6, delta=80e6)
        waits = self.stacks_in("sleeper", SAVED, "--metric", "wall")
        self.assertGreater(sum(each.weight for each in waits if each.frames[-1] == "[blocked: DelayExecution]"), 200e3)

    def test_arguments_paths_and_the_exit_code_pass_through(self) -> None:
        folder = self.folder / "żółw 日本語"
        folder.mkdir()
        shutil.copy(SUBJECT.with_suffix(".exe"), folder / "程序.exe")
        words = ["two words", 'a "quote', "back\\", "back slash\\", "", "ünï 日本"]
        lines = self.lines_of(STROBO, "record", "-o", folder / "запись", "--", folder / "程序", "echo", *words, status=42)
        self.assertEqual(lines, [f"[{word}]" for word in words])
        self.lines_of(STROBO, "record", "-o", folder / "запись", "--", folder / "程序", "work")
        stacks = self.stacks_in("plain_work", "żółw 日本語/запись")
        self.assertEqual({stack.frames[0] for stack in stacks}, {"程序"})

    def test_a_child_is_followed_even_with_an_environment_of_its_own(self) -> None:
        self.record(Command([SUBJECT, "parent"]))
        self.assertEqual(len(self.report(SAVED, "--metric", "wall")["processes"]), 2)
        self.assertIn("plain_work", self.costs("total"))

    def test_strobos_thread_does_not_keep_a_process_alive(self) -> None:
        self.record(Command([SUBJECT, "last-thread"]), status=7)
        self.assertIn("plain_work", self.costs("total"))

    def test_what_cannot_be_profiled_is_refused_with_the_cause(self) -> None:
        (self.folder / "script.bat").write_text("echo ran\r\n")
        program = bytearray(SUBJECT.with_suffix(".exe").read_bytes())
        machine = int.from_bytes(program[60:64], "little") + 4
        program[machine:machine + 2] = b"\x4c\x01"
        (self.folder / "old.exe").write_bytes(program)
        for name, status, cause in [("absent", 127, "cannot find"), ("script", 126, "cmd /c"), ("old", 126, "x64")]:
            self.assertEqual(self.record(Command([name]), status=status), [])
            self.assertIn(cause, self.errors)
        self.record(Command([SUBJECT, "work"]), "--source", "perf", status=1)
        self.assertIn("--source is for Linux", self.errors)

    def test_linuxs_strobo_adds_lines_from_dwarf(self) -> None:
        self.record(Command([PROGRAMS / "annotated_shared"]))
        self.lines_of(NATIVE_STROBO, "symbolize", SAVED, "--symbol-dir", PROGRAMS)
        self.assertEqual({file for file, _ in self.lines_in("plain_work")}, {"annotated.c"})

    def test_every_export_and_the_other_commands_work(self) -> None:
        self.record(Command([SUBJECT, "work"]))
        for name in ("folded", "pprof", "speedscope", "firefox", "perfetto", "svg", "html"):
            self.lines_of(STROBO, "export", SAVED, "--format", name, "-o", name)
            self.assertGreater((self.folder / name).stat().st_size, 100)
        self.lines_of(STROBO, "record", "-o", "second", "--", SUBJECT, "work")
        self.lines_of(STROBO, "merge", SAVED, "second", "-o", "merged")
        self.assertIn("plain_work", "\n".join(self.lines_of(STROBO, "report", "merged")))
        difference = json.loads("".join(self.lines_of(STROBO, "diff", "pprof", "merged", "--json")))
        self.assertEqual(difference["metric"], "cpu")


class Exit(WindowsTest):
    def test_no_thread_is_suspended_once_exitprocess_may_end_the_helper(self) -> None:
        self.record(Command([SUBJECT, "held-exit"]))
        self.assertEqual({"ten", "plain_work"} & set(self.costs("total")), {"ten"})

    def test_no_thread_of_the_library_is_still_ending_when_the_process_exits(self) -> None:
        preload = self.folder / "linger.so"
        self.lines_of("cc", "-shared", "-fPIC", "-o", preload, ROOT / "tests/windows/programs/linger_in_wine.c")
        destroys_and_exits = (BUILD / "bin/library_test.exe", "--gtest_filter=Labels.MayOutliveTheirProfiler")
        for _ in range(3):
            self.assertIn("[  PASSED  ] 1 test.", self.lines_of(*WINE, *destroys_and_exits, LD_PRELOAD=str(preload)))


class Termination(WindowsTest):
    def await_work_in(self, name: str) -> None:
        deadline = time.monotonic() + DEADLINE_S
        while not (self.folder / name).exists() or self.info(name)["samples"] < 20:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def test_the_recording_survives_it(self) -> None:
        with self.serving(Command([STROBO, "record", "-o", SAVED, "--", SUBJECT, "serve"])) as (process, pid):
            self.terminate(pid)
            self.assertEqual(finish(process, DEADLINE_S).status, 77)
        self.assertAlmostEqual(self.costs("total")["plain_work"], 200e6, delta=80e6)
        self.assertTrue(self.info(SAVED)["file"]["finished"])

    def test_the_librarys_ring_file_survives_it(self) -> None:
        command = Command([SUBJECT, "serve", "strobo.dll"], {"STROBO_RING_FILE": SAVED, "STROBO_RING": "1MB"})
        with self.serving(command) as (process, pid):
            self.await_work_in(SAVED)
            self.terminate(pid)
            finish(process, DEADLINE_S)  # Wine passes no exit code on from a process that was terminated.
        self.assertTrue({"plain_work", "ten"} & set(self.costs("total")))
        self.assertFalse(self.info(SAVED)["file"]["finished"])

    def test_a_dll_may_stop_its_profiler_after_exit_process(self) -> None:
        lines = self.lines_of(SUBJECT, "load", PROGRAMS / "late_plugin.dll", STROBO_CONTROL_DIR="control")
        self.assertEqual(lines, ["Strobo could not start a thread of its own.", "0 0", "The profiler is not running."])
