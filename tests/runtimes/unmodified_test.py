"""Runtimes that know nothing of Strobo, and the files in which they list their code."""

import os
from pathlib import Path

from tests.library.subjects import BUILD, STROBO
from tests.runtimes.languages import NODE, PYTHON, SCRIPTS, split
from tests.runtimes.subjects import PROGRAMS, SAVED, RuntimeTest
from tests.support.profilers import Command
from tests.support.running import NOBODY


class Lists(RuntimeTest):
    def assert_halves(self) -> None:
        """Each ran for 500 ms at one address. A perf map's times are those of Strobo's looks at it."""
        costs = self.costs("self")
        self.assertGreater(min(costs["first"], costs["second"]), 200e6)
        self.assertNotIn("unfini", costs)

    def map_of(self, pid: str) -> Path:
        path = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def test_a_growing_perf_map_names_a_reused_address_by_its_time(self) -> None:
        path = self.map_of(self.record(Command([PROGRAMS / "unmodified", "map"]))[0])
        self.assertIn("ends in an unfinished line", self.errors)
        path.unlink()
        self.assert_halves()

    def test_a_jitdump_file_is_found_by_its_mapping_and_has_lines_and_moves(self) -> None:
        (self.folder / "elsewhere").mkdir()
        self.record(Command([PROGRAMS / "unmodified", "dump"]))
        self.assertIn("ends in an unfinished record", self.errors)
        self.assert_halves()
        self.assertNotIn("[unknown code]", self.costs("self"))
        self.assertEqual([self.lines_in(name) for name in ("first", "second")],
                         [{("app.script", 11)}, {("app.script", 22)}])

    def test_a_map_that_is_not_our_own_plain_file_is_refused_until_it_is(self) -> None:
        spoil, cause = (f"chown {NOBODY} $map", "belongs to another user")
        if os.geteuid() != 0:
            spoil, cause = ("rm $map; ln -s $PWD/copy $map", "is not a plain file")
        pid = self.record(Command(["sh", "-c",
                                   f'pid=$("$0" map); map=/tmp/perf-$pid.map; cp $map copy; {spoil}; echo $pid',
                                   PROGRAMS / "unmodified"]))[0]
        self.map_of(pid)
        self.assertIn(cause, self.errors)
        self.assertNotIn("second", self.costs("self"))

        (self.folder / "copy").rename(self.folder / f"perf-{pid}.map")
        self.lines_of(STROBO, "symbolize", SAVED, "--symbol-dir", ".")
        self.assertIn("does not say when 1 function replaced other code", self.errors)
        self.assertIn("second", self.costs("self"))


class RealRuntime(RuntimeTest):
    def assert_mostly_whole(self) -> None:
        stacks = self.info(SAVED)["stacks"]
        self.assertGreater(stacks["whole"], 20 * stacks["cut"])


class Node(RealRuntime):
    def setUp(self) -> None:
        super().setUp()
        self.need(NODE)

    def test_script_and_native_frames_reach_the_entry_point_and_nothing_is_left_behind(self) -> None:
        self.record(split(BUILD, "Node.js", 0.5))
        self.assertIn("NODE_OPTIONS is set", self.errors)
        self.assert_has_path(["_start", "node::Start", "main", "ten", "v8::internal::JsonStringify"])
        self.assert_mostly_whole()
        self.assertEqual(self.files(), [SAVED])
        self.assertFalse(Path(f"/tmp/perf-{self.report(SAVED)['processes'][0]['pid']}.map").exists())

    def test_its_jitdump_gives_lines(self) -> None:
        self.record(Command([NODE, "--perf-prof", SCRIPTS / "split.js", "0.5"]), "--runtimes", "none")
        self.assertIn(("split.js", 4), self.lines_in("sixty"))

    def test_the_option_is_added_to_the_users_or_left_out(self) -> None:
        show = Command([NODE, "-p", "process.env.NODE_OPTIONS"], {"NODE_OPTIONS": "--no-warnings"})
        self.assertRegex(self.record(show)[0], "^--perf-basic-prof .* --no-warnings$")
        self.assertEqual(self.record(show, "--runtimes", "none"), ["--no-warnings"])
        self.assertNotIn("NODE_OPTIONS", self.errors)
        self.assertEqual(self.record(show.under("env")), ["--no-warnings"])
        self.assertIn("--perf-basic-prof", self.record(show.under("env"), "--runtimes", "java,node")[0])


class Java(RealRuntime):
    def test_script_and_native_frames_reach_the_entry_point(self) -> None:
        self.need(PROGRAMS / "scripts/Split.class")
        self.record(split(BUILD, "JVM", 1))
        self.assertIn("JAVA_TOOL_OPTIONS is set", self.errors)
        self.assert_has_path(["start_thread", "Split.sixty(int)"])
        self.assert_mostly_whole()


class Python(RealRuntime):
    def test_script_and_native_frames_reach_the_entry_point(self) -> None:
        self.need(PYTHON)
        self.record(split(BUILD, "CPython", 1))
        self.assertIn("PYTHONPERFSUPPORT is set", self.errors)
        self.assert_has_path(["_start", "Py_RunMain", "<module>", "thirty", "builtin_sorted", "scatter"])
        self.assert_mostly_whole()

    def test_stat_is_seen_in_a_program_that_was_built_for_an_old_glibc(self) -> None:
        self.need(PYTHON)
        self.record(Command([PYTHON, "-Ic", "import os; os.path.exists('absent')"]), "--features", "fileio")
        markers = self.report(SAVED, "--markers", "--limit", "0")["markers"]
        asked = [marker["fields"]["path"] for marker in markers if marker["name"] == "stat"]
        self.assertIn(str(self.folder.resolve() / "absent"), asked)


class Chromium(RuntimeTest):
    def test_it_runs_with_its_zygotes(self) -> None:
        """And in its sandboxes, except as root, where it refuses them."""
        browser = Path(os.environ.get("CHROMIUM", "/usr/bin/chromium"))
        self.need(browser)
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--no-first-run"]
        alone = {"HOME": str(self.folder), **{f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SYSTEM", "SESSION")}}
        page = self.record(Command([browser, "--headless", "--disable-gpu", *offline,
                                    *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom",
                                    "data:text/html,<script>document.write(6 * 7)</script>"], alone))
        self.assertIn("</script></head><body>42</body>", "".join(page))
        self.assertIn("--type=zygote", str(self.report(SAVED)["processes"]))
