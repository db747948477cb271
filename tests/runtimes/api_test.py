"""A runtime's own reports, through the public interface."""

from tests.library.subjects import BUILD
from tests.runtimes.subjects import PROGRAMS, SAVED, RuntimeTest
from tests.support.profilers import Command

WALL = ("--metric", "wall")


class GeneratedCode(RuntimeTest):
    def test_each_way_to_unwind_reaches_main_from_running_and_waiting_callees(self) -> None:
        self.lines_of(PROGRAMS / "runtime", "unwind")
        ways = ["by_pointer", "by_size", "by_tables", "by_callback"]
        for callee in ("spin", "sleeper"):
            paths = self.paths_to(callee, ["main", "run_generated", "[cut stack]", *ways], *WALL)
            self.assertEqual(paths, {f"main run_generated {way} {callee}" for way in ways})

    def test_names_outlast_the_ring_the_address_and_the_runtime(self) -> None:
        self.assertEqual(self.lines_of(PROGRAMS / "runtime", "outlast"), ["started 0", "stopped 0"])
        self.assertEqual(self.paths_to("spin", ["main", "early", "late"]), {"main early spin"})
        self.assertEqual(self.paths_to("sleeper", ["main", "early", "late"], *WALL), {"main late sleeper"})
        self.assertLess(self.costs("total")["spin"], 60e6, "the first of the two calls should have been let go")


class Fibers(RuntimeTest):
    def test_tags_labels_and_scripts_follow_a_task_to_another_thread(self) -> None:
        self.lines_of(PROGRAMS / "runtime", "fibers")
        marks = {f"{task}_{kind}" for task in ("red", "blue") for kind in ("script", "label")}
        for task in ("red", "blue"):
            stacks = self.stacks_in("spin", SAVED, "--tag", f"task={task}")
            self.assertEqual({stack.frames[0] for stack in stacks}, {"runtime", "second"})
            for stack in stacks:
                self.assertEqual(marks & set(stack.frames), {f"{task}_script", f"{task}_label"})
        self.assertEqual(self.paths_to("spin", marks, "--focus", "main"), {"spin"})


class TinyMachine(RuntimeTest):
    FUNCTIONS = ["main", "script", "visit", "squares", "cubes", "multiply", "for_each_in_c", "interpret"]

    def test_interpreted_compiled_and_native_frames_are_in_their_true_order(self) -> None:
        self.record(Command([BUILD / "examples/tiny_vm", "100"]))
        start = "main interpret script"
        self.assertEqual(self.paths_to("visit", self.FUNCTIONS), {f"{start} for_each_in_c interpret visit",
                                                                  f"{start} cubes for_each_in_c interpret visit"})
        self.assertEqual(self.paths_to("multiply", self.FUNCTIONS), {f"{start} squares multiply"})
        self.assertEqual(self.lines_in("squares"), {("demo.tiny", 21), ("demo.tiny", 22)})
        self.assertEqual(self.lines_in("multiply"), {("demo.tiny", 41)})
        self.assertEqual(self.info(SAVED)["stacks"]["cut"], 0)

    def test_its_trace_has_its_own_counts(self) -> None:
        lines = self.record(Command([BUILD / "examples/tiny_vm", "5"]), "--mode", "trace")
        self.assertEqual(self.costs("calls"), {name: int(calls) for name, calls, _ in map(str.split, lines)})

    def test_its_leak_checker_finds_nothing_of_strobos(self) -> None:
        self.record(Command([PROGRAMS / "tiny_vm_asan", "5"]), "--mode", "trace")
        self.assertIn("multiply", self.costs("calls"))
