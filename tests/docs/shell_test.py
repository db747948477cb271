"""The samples that record, read and control."""

from __future__ import annotations

import re
import shutil
import zipfile

from tests.control.subjects import await_true
from tests.docs.blocks import Block, block_with
from tests.docs.claims import claims
from tests.docs.shell import ShellTest, commands_of
from tests.docs.subjects import PROGRAMS
from tests.library.subjects import BUILD
from tests.runtimes.languages import NODE, PYTHON, dmtracedump_counts, lua
from tests.support.profilers import parse_folded

WORK = r"\bwork\b"  # The hot function of each stand-in.


class Recording(ShellTest):
    def use_scripts(self) -> None:
        for runtime in (NODE, PYTHON):
            self.need(runtime)
            self.variables["PATH"] = f"{runtime.parent}:{self.variables['PATH']}"
        self.variables |= lua(BUILD).env
        for name in ("app.js", "app.py", "app.lua"):
            shutil.copy(PROGRAMS / name, self.folder)

    @claims("README.md", "strobo view")
    def test_the_two_commands(self, block: Block) -> None:
        self.compile("app.c", "app")
        self.variables |= {"BROWSER": "true", "XDG_CACHE_HOME": str(self.folder / "cache")}
        self.play(block, replacing={"COMMAND...": "./app"},
                  says={"strobo record": WORK, "strobo view": r"cache/strobo/.*\.html"})

    @claims("README.md", "strobo doctor")
    def test_the_tour(self, block: Block) -> None:
        self.use_scripts()
        self.compile("app.c", "app", "-finstrument-functions")
        self.compile("server.c", "server")
        self.make_recording("before/1.strobo")
        self.make_recording("after/1.strobo")
        self.make_recording("profile.strobo")
        self.play(block, says={"strobo record": WORK, "strobo report": WORK, "--metric wall": "by wall time",
                               "strobo diff": "In all", "doctor": "Running threads"})
        self.assertIn("work", self.functions_in("cpu.pb.gz"))

    @claims("docs/recording.md", "[OPTION...]")
    def test_record(self, block: Block) -> None:
        self.compile("app.c", "app")
        self.play(block, replacing={"[OPTION...]": "--rate 500", "COMMAND...": "./app"})
        self.assertIn("work", self.functions_in("profile.strobo"))

    @claims("docs/scripts.md", "strobo record")
    def test_scripts(self, block: Block) -> None:
        self.use_scripts()
        self.lines_of("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", PROGRAMS / "App.java")
        with zipfile.ZipFile(self.folder / "app.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Main-Class: App\n")
            jar.write(self.folder / "App.class", "App.class")
        # A method has a name once it is compiled, which otherwise depends on the machine's load.
        self.variables["JDK_JAVA_OPTIONS"] = "-Xbatch"
        for command in commands_of(block):
            self.enter(command)
            self.assertRegex(" ".join(self.functions_in("profile.strobo")), WORK, command)

    @claims("docs/tracing.md", "--mode trace")
    def test_tracing(self, block: Block) -> None:
        for name in ("app.c", "work.h"):
            shutil.copy(PROGRAMS / name, self.folder)
        self.play(block, says={"strobo report": "Calls"})
        self.assertEqual(dmtracedump_counts(self.folder / "app.trace")["work"], 1)

    @claims("docs/features.md", "--features")
    def test_features(self, block: Block) -> None:
        self.compile("app.c", "app")
        self.play(block, replacing={"COMMAND...": "./app"},
                  says={"--metric live": r"\bload\b", "--markers": r"(?s)journal.*\bsave\b"})

    @claims("docs/control.md", "strobo run")
    def test_control(self, block: Block) -> None:
        self.compile("server.c", "server")
        self.play(block, replacing={"--duration 10s": "--duration 1s"},
                  says={"strobo ps": r"\./server", "strobo top": r"Process \d+: \./server", "strobo serve": "token="})
        self.assertIn("main", self.functions_in("profile.strobo", "--metric", "wall"))


class Reading(ShellTest):
    def record_app(self, *names: str) -> None:
        self.compile("app.c", "app")
        for name in names:
            self.make_recording(name)

    def assert_shows(self, output: str, shown: str) -> None:
        """The words of the titles and columns in a page's example are those that the command prints."""
        titles = [line for line in shown.splitlines() if re.match(r" *[A-Z]", line)]
        self.assertTrue(titles)
        for title in titles:
            words = re.findall(r"\b[A-Za-z]{3,}\b", title.split(":")[0])
            self.assertRegex(output, ".*".join(words))

    def check_symbolize(self, block: Block, recording: str, symbols: str) -> None:
        self.make_nameless_recording(recording)
        (self.folder / symbols).mkdir(parents=True)
        (self.folder / "game").rename(self.folder / symbols / "game")
        self.assertNotIn("work", self.functions_in(recording))
        self.play(block)
        shutil.rmtree(self.folder / symbols)
        self.assertIn("work", self.functions_in(recording))

    @claims("docs/commands.md", "$ strobo report\n")
    def test_report(self, block: Block) -> None:
        self.record_app("profile.strobo")
        self.assert_shows(self.play(block), block.text)

    @claims("docs/commands.md", "$ strobo report --frames")
    def test_slow_frames(self, block: Block) -> None:
        self.make_nameless_recording("profile.strobo")
        self.assert_shows(self.play(block), block.text)

    @claims("docs/commands.md", "strobo symbolize")
    def test_symbolize(self, block: Block) -> None:
        self.check_symbolize(block, "server.strobo", "build/symbols")

    @claims("docs/symbols.md", "strobo symbolize")
    def test_symbolize_from_another_build_folder(self, block: Block) -> None:
        self.check_symbolize(block, "game.strobo", "build/Release")

    @claims("docs/comparing.md", "strobo diff")
    def test_diff(self, block: Block) -> None:
        # The new one is so much faster that no noise can fail the gate, or hide the change.
        self.compile("app.c", "old", "-DWORK_MS=100")
        self.compile("app.c", "new", "-DWORK_MS=20")
        shown = block_with(block.page, "Before:").text.replace("Against the rest", "")  # It takes three hot functions.
        self.assert_shows(self.play(block), shown)
        self.assertIn("diff.html", self.files())

    @claims("docs/comparing.md", "strobo merge")
    def test_merge(self, block: Block) -> None:
        self.record_app("server.strobo", "client.strobo")
        self.play(block)
        self.assertEqual(self.info("both.strobo")["processes"], 2)

    @claims("docs/page.md", "strobo view")
    def test_page(self, block: Block) -> None:
        self.record_app("server.strobo")
        browser, opened = self.folder / "browser", self.folder / "opened.html"
        browser.write_text(f'#!/bin/sh\nln "$1" "{opened}"\n')
        browser.chmod(0o755)
        self.variables |= {"BROWSER": str(browser), "XDG_CACHE_HOME": str(self.folder / "cache")}
        self.play(block)
        await_true(opened.exists, "the browser")
        self.assertEqual(opened.read_bytes(), (self.folder / "server.html").read_bytes())

    @claims("docs/viewers.md", "strobo export")
    def test_other_viewers(self, block: Block) -> None:
        self.record_app("profile.strobo")
        self.play(block, replacing={"flamegraph.pl": "cat"}, says={"go tool pprof": WORK})
        self.assertIn("app.firefox.json.gz", self.files())
        self.assertIn("work", [name for each in parse_folded((self.folder / "wall.svg").read_text())
                               for name in each.frames])
