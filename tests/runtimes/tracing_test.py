"""Traces of a program that was built with -finstrument-functions."""

import json

from tests.library.subjects import STROBO
from tests.runtimes.languages import dmtracedump_counts
from tests.runtimes.subjects import PROGRAMS, SAVED, RuntimeTest
from tests.support.profilers import Command

TRACED = PROGRAMS / "traced"
TRACE = ("--mode", "trace")
BY_CALLS = ("--metric", "calls")  # By time, folded stacks leave out a path that took less than a microsecond.


class TraceTest(RuntimeTest):
    def assert_counts(self, lines: list[str], counted: dict[str, int]) -> None:
        own = {name: int(count) for name, count in map(str.split, lines)}
        self.assertEqual({name: counted.get(name) for name in own}, own)


class UnderRecord(TraceTest):
    def check_exact(self, program: str) -> None:
        lines = self.record(Command([PROGRAMS / program, "300"]), *TRACE)
        self.assert_counts(lines, self.costs("calls"))
        names = [line.split()[0] for line in lines]
        self.assertEqual(self.paths_to("leaf", names, *BY_CALLS),
                         {"recurse recurse recurse recurse leaf", "catcher leaf", "lander leaf"})
        self.assertEqual(self.paths_to("compare", names, *BY_CALLS), {"compare"})
        self.lines_of(STROBO, "export", SAVED, "-o", "calls.trace")
        self.assert_counts(lines, dmtracedump_counts(self.folder / "calls.trace"))

    def test_counts_and_stacks_are_exact_through_exceptions_and_longjmp(self) -> None:
        self.check_exact("traced")
        self.assertRegex("\n".join(self.lines_of(STROBO, "report", SAVED)),
                         r"(?s)Each entry and each exit cost .*Calls")

    def test_the_same_from_clang(self) -> None:
        self.need(PROGRAMS / "traced_by_clang")
        self.check_exact("traced_by_clang")

    def test_each_clock_has_its_metrics(self) -> None:
        for clock, metrics in {"wall": ["wall"], "thread-cpu": ["cpu"], "dual": ["cpu", "wall"]}.items():
            lines = self.record(Command([TRACED, "3"]), *TRACE, "--clock", clock)
            self.assert_counts(lines, self.costs("calls"))
            for metric in ("cpu", "wall"):
                if metric not in metrics:
                    self.lines_of(STROBO, "report", SAVED, "--metric", metric, status=1)
                else:
                    self.assertEqual(self.costs("total", "--metric", metric)["sleeper"] >= 49e6, metric == "wall")
            self.lines_of(STROBO, "export", SAVED, "-o", "calls.trace")
            self.assertIn(f"clock={clock}\n".encode(), (self.folder / "calls.trace").read_bytes())

    def test_a_full_buffer_stops_the_trace_and_says_so(self) -> None:
        self.record(Command([TRACED, "5000"]), *TRACE, "--buffer", "64KB")
        self.assertIn("The trace stopped early", self.errors)
        self.assertTrue(self.info(SAVED)["trace"]["overflowed"])
        self.assertNotIn("sleeper", self.costs("calls"))
        self.lines_of(STROBO, "export", SAVED, "-o", "calls.trace")
        self.assertIn(b"data-file-overflow=true", (self.folder / "calls.trace").read_bytes())

    def test_a_program_that_reports_no_calls_is_refused_and_nothing_is_lost(self) -> None:
        (self.folder / SAVED).write_text("earlier")
        self.record(Command(["sleep", "0.4"]), *TRACE, status=1)
        self.assertIn("-finstrument-functions", self.errors)
        self.assertEqual((self.files(), (self.folder / SAVED).read_text()), ([SAVED], "earlier"))

    def test_options_for_the_other_mode_are_refused(self) -> None:
        for options, cause in [(["--clock", "dual"], "--clock needs"), ([*TRACE, "--rate", "5"], "--rate is for")]:
            self.record(Command(["true"]), *options, status=2)
            self.assertIn(cause, self.errors)

    def test_traces_merge_with_traces_alone(self) -> None:
        for name, options in {"a": TRACE, "b": TRACE, "sampled": ()}.items():
            self.lines_of(STROBO, "record", "-o", name, *options, "--", TRACED, "2")
        self.lines_of(STROBO, "merge", "a", "b", "-o", SAVED)
        self.assertEqual(self.costs("calls")["catcher"], 8)
        changes = json.loads("".join(self.lines_of(STROBO, "diff", "a", SAVED, "--metric", "calls", "--json")))
        self.assertEqual(changes["metric"], "calls")
        self.lines_of(STROBO, "merge", "a", "sampled", "-o", SAVED, status=1)
        self.assertIn("one is a trace", self.errors)


class ByTheLibrary(TraceTest):
    def test_one_begun_in_mid_call_keeps_the_open_frames_and_the_next_start_may_sample(self) -> None:
        self.assert_counts(self.lines_of(TRACED, "100", "both"), self.costs("calls"))
        self.assertIn("main start_inside leaf", self.paths_to("leaf", ["main", "start_inside"], *BY_CALLS))
        self.assertEqual(self.paths_to("sleeper", ["main", "start_inside"]), {"main sleeper"})
        self.assertEqual(self.costs("calls")["main"], 0)
        self.assertEqual([self.info(name)["mode"] for name in (SAVED, "sampled.strobo")], ["trace", "wall"])

    def test_threads_that_begin_at_once_each_keep_their_open_frames(self) -> None:
        for _ in range(5):
            self.lines_of(TRACED, "0", "at-once")
            self.assertEqual(self.paths_to("leaf", ["waiter"], *BY_CALLS), {"waiter leaf"})

    def test_a_stream_goes_on_where_the_buffer_overflows(self) -> None:
        self.lines_of(TRACED, "3000", "buffer")
        self.assertTrue(self.info(SAVED)["trace"]["overflowed"])
        (self.folder / SAVED).unlink()
        self.assert_counts(self.lines_of(TRACED, "3000", "stream"), self.costs("calls"))
        info = self.info(SAVED)
        self.assertEqual((info["trace"]["overflowed"], info["file"]["finished"]), (False, True))

    def test_it_is_refused_if_nothing_reports_calls(self) -> None:
        self.assertIn("Nothing reports calls", self.lines_of(PROGRAMS / "runtime", "no-source", status=3)[0])
