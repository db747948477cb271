"""What a user does with Strobo once it is installed, following docs/installing.md."""

from __future__ import annotations

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from tests.docs.blocks import ROOT, block_with
from tests.support.profilers import Command
from tests.support.running import run

PAGE = "docs/installing.md"
PACKAGES = ROOT / "build-packages"
DEADLINE_S = 600


def package(pattern: str) -> Path:
    [path] = PACKAGES.glob(pattern)
    return path


def sample(words: str) -> str:
    return block_with(PAGE, words).text


class UserTest(unittest.TestCase):
    """A class has one folder outside the checkout, and runs shell commands there."""

    folder: Path
    variables: dict[str, str]
    launcher: list[str | Path]

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="strobo-package-")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.variables, cls.launcher = {}, []
        shutil.copy(ROOT / "examples/plain.c", cls.folder / "app.c")

    @classmethod
    def shell(cls, script: str, **variables: str) -> str:
        command = Command([*cls.launcher, "bash", "-euo", "pipefail", "-c", script], cls.variables | variables)
        outcome = run(command, cls.folder, DEADLINE_S)
        if outcome.status != 0:
            raise AssertionError(f"{script}\nended with {outcome.status}:\n{outcome.out}{outcome.err}")
        return outcome.out

    def build_with_cmake(self, name: str, language: str, source: Path, lines: str, options: str = "") -> str:
        """Gives the path of the program."""
        (self.folder / name).mkdir()
        (self.folder / name / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.25)\nproject(app {language})\nset(CMAKE_CXX_STANDARD 20)\n"
            f'add_executable(app "{source}")\n{lines}')
        self.shell(f"cmake -G Ninja -S {name} -B {name}/build {options} && cmake --build {name}/build")
        return f"{name}/build/app"

    def assert_profiles_itself(self, program: str, reader: str | Path = "strobo", **variables: str) -> None:
        """The program is examples/plain.c."""
        self.shell(f"rm -f plain.strobo && {program}", **variables)
        self.assert_sorts(f"'{reader}' report plain.strobo --json")

    def assert_sorts(self, report_command: str) -> None:
        totals = {each["name"]: each["total"] for each in json.loads(self.shell(report_command))["functions"]}
        self.assertGreater(totals["sort_numbers"], 0.8 * totals["main"])
        self.assertGreater(totals["compare"], 0)
        self.assertNotIn("[cut stack]", totals)
