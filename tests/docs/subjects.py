"""Fills a test's folder with stand-ins for what the samples name. STROBO_BUILD is the build folder."""

from __future__ import annotations

import re
from pathlib import Path

from tests.docs.blocks import ROOT
from tests.library.subjects import BUILD, STROBO
from tests.runtimes.subjects import RuntimeTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
STRICT = ("-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include")
LIBSTROBO = (f"-L{BUILD}/lib", "-lstrobo", f"-Wl,-rpath,{BUILD}/lib")


def configured(name: str) -> str:
    """A variable of the build's CMake cache, or nothing."""
    return "".join(re.findall(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M))


class SampleTest(RuntimeTest):
    def compile(self, source: str, name: str, *options: str | Path) -> None:
        compiler = configured("CMAKE_C_COMPILER" if source.endswith(".c") else "CMAKE_CXX_COMPILER")
        self.lines_of(compiler, *STRICT, PROGRAMS / source, "-o", name, *options)

    def make_recording(self, name: str, program: str = "./app") -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        self.lines_of(STROBO, "record", "-o", name, "--", program)

    def make_nameless_recording(self, name: str) -> None:
        """The library saves it, from ./game."""
        self.compile("game.c", "game", "-g", "-Wl,--build-id", *LIBSTROBO)
        self.lines_of("./game", STROBO_OUTPUT=name)

    def functions_in(self, name: str, *options: str) -> list[str]:
        return [function["name"] for function in self.report(name, *options)["functions"]]
