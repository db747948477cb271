"""What the library must get right with each processor and C library on Linux."""

from __future__ import annotations

from tests.library.subjects import BUILD, HostTest

PROGRAMS = BUILD / "tests/sampling"


class SamplingTest(HostTest):
    program = PROGRAMS / "sampling_shared"

    def profile(self, work: str, **variables: str) -> list[str]:
        return self.lines_of(self.program, work, status=0, STROBO_OUTPUT="out", **variables)

    def paths_to(self, function: str, among: list[str], *options: str) -> set[str]:
        wanted = [function, "[cut stack]", *among]
        stacks = self.stacks_in(function, "out", *options)
        return {" ".join(frame for frame in stack.frames[1:] if frame in wanted) for stack in stacks}


class Shared(SamplingTest):
    def assert_split(self, work: str) -> None:
        timed = {name: int(ns) for name, ns in map(str.split, self.profile(work))}
        found = {name: sum(stack.weight for stack in self.stacks_in(name, "out")) for name in timed}
        for name in timed:
            share, true_share = (times[name] / sum(times.values()) for times in (found, timed))
            print(f"{name}: {share:.1%} of the profile, {true_share:.1%} by its own clock")
            self.assertAlmostEqual(share, true_share, delta=0.03)

    def test_time_in_page_faults_and_system_calls_reaches_its_cause(self) -> None:
        self.assert_split("kernel")

    def test_a_split_is_within_three_points_of_the_programs_own_timing(self) -> None:
        self.assert_split("split")
        self.assertEqual(self.paths_to("small", ["main"]), {"main small"})

    def test_stacks_are_whole_through_the_c_library(self) -> None:
        self.profile("busy", STROBO_INTERVAL="500us")
        stacks = self.info("out")["stacks"]
        print(f"{stacks['whole']} whole stacks, {stacks['cut']} cut")
        self.assertGreater(stacks["whole"], 400)
        self.assertLessEqual(stacks["cut"], stacks["whole"] / 1000, stacks)
        whole = {path for path in self.paths_to("compare", ["main", "use_libc"]) if "cut" not in path}
        self.assertEqual(whole, {"main use_libc compare", "use_libc compare"})

    def test_waits_have_their_stacks_and_are_not_cut_short(self) -> None:
        self.profile("waits")
        for function, path in [("wait_in_sleep", "main wait_in_sleep"), ("wait_in_read", "wait_in_read"),
                               ("wait_for_mutex", "wait_for_mutex")]:
            self.assertEqual(self.paths_to(function, ["main"], "--metric", "wall"), {path})

    def test_strobos_threads_take_part_in_a_change_of_user(self) -> None:
        self.profile("user")
        self.assertEqual(self.paths_to("large", ["main"]), {"main large"})


class Static(Shared):
    program = PROGRAMS / "sampling_static"


class WithTheLoader(SamplingTest):
    def test_a_library_that_is_opened_later_is_in_stacks(self) -> None:
        self.profile("plugin")
        self.assertEqual(self.paths_to("large", ["main", "call_from_plugin"]), {"main call_from_plugin large"})

    def test_allocations_and_files(self) -> None:
        self.profile("hooks", STROBO_FEATURES="allocations,fileio")
        allocated = {each["name"]: each["total"] for each in self.report("out", "--metric", "allocated")["functions"]}
        self.assertAlmostEqual(allocated["allocate"], 100e6, delta=20e6)
        markers = [each for each in self.report("out", "--markers")["markers"] if "use_file" in each["stack"]]
        self.assertEqual([each["name"] for each in markers], ["open", "write"])
        self.assertEqual({each["fields"]["path"] for each in markers}, {str(self.folder.resolve() / "text")})


class Musl(SamplingTest):
    def test_strobo_itself_can_be_opened_later(self) -> None:
        steps = ("start", "work", "save=out", "destroy")
        self.assertEqual(self.lines_of(PROGRAMS / "loader", PROGRAMS / "libsubject.so", *steps), ["still loaded"] * 2)
        self.assert_annotated_work("out")
