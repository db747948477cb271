"""The samples that build and test Strobo itself."""

from __future__ import annotations

import fnmatch
import re
import shlex
import sys

from tests.docs.blocks import ROOT, Block
from tests.docs.claims import claims
from tests.docs.shell import ShellTest, commands_of
from tests.library.subjects import BUILD
from tests.torture.cases import all_cases


class Development(ShellTest):
    def check_dev(self, block: Block) -> None:
        usage = "\n".join(self.lines_of(ROOT / "dev", "help"))
        for line in commands_of(block):
            with self.subTest(line):
                program, command, *words = shlex.split(line)
                self.assertEqual(program, "./dev")
                self.assertRegex(usage, rf"\n  {command} ")
                self.assertEqual([word for word in words if not self.dev_takes(command, word)], [])

    def dev_takes(self, command: str, word: str) -> bool:
        if command == "test":
            return word == "-L" or (ROOT / "tests" / word / "CMakeLists.txt").exists()
        if command == "cross":
            return (ROOT / f"cross/{word}.sh").exists()
        if command == "package":
            return f"package_{word}()" in (ROOT / "packaging/package.sh").read_text()
        if command == "fuzz":
            return word.isdigit() or f"build {word}_fuzzer:" in (BUILD / "build.ninja").read_text()
        if command == "bench":
            usage = " ".join(self.lines_of(sys.executable, "-m", "bench", "--help", PYTHONPATH=str(ROOT)))
            return word in re.findall(r"(\w+)[,;]", usage.rpartition("SECTION")[2])
        return False

    @claims("README.md", "./dev demo")
    def test_first_steps(self, block: Block) -> None:
        self.check_dev(block)

    @claims("docs/unwinding.md", "./dev test")
    def test_the_unwinder(self, block: Block) -> None:
        self.check_dev(block)

    @claims("docs/development.md", "cmake --preset ")
    def test_presets(self, block: Block) -> None:
        (self.folder / "CMakePresets.json").symlink_to(ROOT / "CMakePresets.json")
        for command in " && ".join(commands_of(block)).split(" && "):
            tool, preset = command.split(" --preset ")
            self.assertIn(f'"{preset}"', self.enter(f"{tool} --list-presets"), command)

    @claims("docs/development.md", "tests.torture")
    def test_torture(self, block: Block) -> None:
        (self.folder / "build").symlink_to(BUILD)
        self.variables["PYTHONPATH"] = str(ROOT)
        # One case stands for each pattern, since the label `torture` runs them all.
        names = [case.name for case in all_cases(BUILD)]
        matches = {pattern: fnmatch.filter(names, pattern) for pattern in re.findall(r"'(.*?)'", block.text)}
        self.assertTrue(all(matches.values()), matches)
        self.play(block, replacing={pattern: cases[-1] for pattern, cases in matches.items()})
