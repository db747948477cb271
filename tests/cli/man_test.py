"""The built man page, as the real `man` shows it."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from tests.cli.help import commands, help_of, options_of
from tests.library.subjects import BUILD, STROBO, HostTest
from tests.support.profilers import output_of

SHARE = BUILD / "share"
SOURCES = Path(__file__).parents[2] / "src"


class ManPage(HostTest):
    def setUp(self) -> None:
        if not shutil.which("man"):
            self.skipTest("this needs man")
        super().setUp()

    def shown(self, share: Path = SHARE, width: int = 80) -> str:
        lines = self.lines_of("man", "--warnings=w", "strobo", MANPATH=str(share / "man"), MANWIDTH=str(width),
                              MANOPT="", MAN_KEEP_FORMATTING="", LC_ALL="C.UTF-8")
        self.assertEqual(self.errors, "")
        return "\n".join(lines)

    def section(self, title: str) -> str:
        return re.split(r"\n(?=\S)", self.shown().partition(f"\n{title}\n")[2])[0]

    def test_it_fits_and_is_indexed(self) -> None:
        page = self.shown(width=60)
        self.assertIn(f"strobo {os.environ['PROJECT_VERSION']}", page.splitlines()[-1])
        self.assertNotRegex(page, "@[A-Z_]+@|fill-template")
        self.assertIn('"strobo - a sampling profiler', output_of("lexgrog", SHARE / "man/man1/strobo.1"))

    def test_each_command_has_its_own_options(self) -> None:
        parts = re.split(r"^   strobo ?(.*)\n", self.section("COMMANDS"), flags=re.M)
        sections = dict(zip(parts[1::2], parts[2::2]))
        self.assertEqual(list(sections), ["", *commands()])
        for command, text in sections.items():
            terms = re.findall(r"^ {7}(?:(-\w), )?(--[a-z-]+)", text, re.M)
            self.assertEqual({name for names in terms for name in names if name}, options_of(*command.split()))
        self.assertRegex(sections["record"], r"--mode wall\|cpu\|trace\s+Sample with or without waiting threads")
        self.assertIn("strobo record [OPTION...] [-- COMMAND...]", sections["record"])
        self.assertIn("strobo merge [OPTION...] -o OUT FILES...", sections["merge"])

    def test_its_examples_use_real_options(self) -> None:
        examples = re.findall(r"^ +strobo (\w+)(.*)", self.section("EXAMPLES"), re.M)
        self.assertTrue(examples)
        for command, rest in examples:
            self.assertLessEqual(set(re.findall(r" (--?[a-z][a-z-]*)", rest.partition(" -- ")[0])), options_of(command))

    def test_its_variables_are_in_the_sources(self) -> None:
        names = re.findall(r"[A-Z_]{4,}", " ".join(re.findall(r"^ {7}([A-Z_, ]+)", self.section("ENVIRONMENT"), re.M)))
        self.assertIn("NO_COLOR", names)
        sources = "".join(path.read_text() for path in SOURCES.rglob("*.cpp"))
        self.assertEqual([name for name in names if f'"{name}"' not in sources], [])

    def test_its_exit_statuses_are_the_real_ones(self) -> None:
        (self.folder / "before").write_text("a 1000\n")
        (self.folder / "after").write_text("a 2000\n")
        causes = {0: "info --help", 1: "info absent", 2: "info --absent", 3: "diff before after --fail-above 5%",
                  126: "record -- ./before", 127: "record -- ./absent"}
        for status in re.findall(r"^ {7}(\d+) ", self.section("EXIT STATUS"), re.M):
            self.lines_of(STROBO, *causes.pop(int(status)).split(), status=int(status))
        self.assertEqual(causes, {})

    def test_nested_commands_and_awkward_help(self) -> None:
        page = self.shown(BUILD / "tests/cli/share")
        self.assertIn("strobo outer inner [OPTION...] [up|down]", page)
        self.assertIn(""".It's "odd": [a\\b] $(x) `y`""", page)

    def test_the_command_that_makes_it_is_hidden(self) -> None:
        self.assertNotIn("template", help_of())
