"""Holds what programs are compiled and linked against to the lists beside this file.

A line that has been released never changes or goes, except that a struct whose first field is `size` may grow at its
end. To accept an addition, add the lines that the failure shows.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from tests.abi.layouts import CLANG, layouts_in
from tests.library.subjects import BUILD, HostTest
from tests.support.profilers import output_of

LISTS = Path(__file__).parent
INCLUDE = LISTS.parents[1] / "include"


def exports_of(library: Path) -> list[str]:
    """Each with its version and kind. A variable also has its size, since a program may hold a copy of it."""
    rows = (line.split() for line in output_of("readelf", "--dyn-syms", "--wide", library).splitlines())
    symbols = (row for row in rows if len(row) >= 8 and row[0][:-1].isdigit())
    return sorted(f"{name} {kind}" + ("" if kind == "FUNC" else f" {size}")
                  for _, _, size, kind, binding, *_, section, name in symbols
                  if binding != "LOCAL" and section not in ("UND", "ABS") and not name.startswith("("))


class ListTest(HostTest):
    def assert_listed(self, found: list[str], name: str) -> None:
        listed = (LISTS / name).read_text().splitlines()
        changes = [f"- {line}" for line in listed if line not in found]
        changes += [f"+ {line}" for line in found if line not in listed]
        if changes:
            self.fail("\n".join([f"this build differs from tests/abi/{name}:", *changes]))


class Symbols(ListTest):
    def test_library(self) -> None:
        self.assert_listed(exports_of(BUILD / "lib/libstrobo.so"), "library_symbols.txt")

    def test_reading_library(self) -> None:
        self.assert_listed(exports_of(BUILD / "lib/libstrobo-profile.so"), "profile_symbols.txt")

    def test_agent(self) -> None:
        name = f"agent_symbols_{os.environ['PROCESSOR']}.txt"
        if not (LISTS / name).exists():
            self.skipTest(f"there is no {name}")
        self.assert_listed(exports_of(BUILD / "lib/strobo/libstrobo-agent.so"), name)


class Layouts(ListTest):
    def setUp(self) -> None:
        if not shutil.which(CLANG):
            self.skipTest(f"this needs {CLANG}")
        super().setUp()

    def test_structs_and_enums(self) -> None:
        self.assert_listed(layouts_in(INCLUDE, os.environ["CC"], self.folder), "layouts.txt")

    def test_reading_library(self) -> None:
        """With libstdc++. `ExportOptions` has no `size`, so it cannot grow."""
        source = self.folder / "sizes.cpp"
        source.write_text("#include <strobo/profile.hpp>\n"
                          "static_assert(sizeof(strobo::ExportOptions) == 240 && sizeof(strobo::Recording) == 8);\n")
        self.lines_of(os.environ["CC"], "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", source, status=0)

    def test_a_new_header_is_noticed(self) -> None:
        include = shutil.copytree(INCLUDE, self.folder / "include")
        (include / "strobo/new.h").write_text("struct novel { char a; int b; };\nenum { NOVEL = 3 };\n")
        with self.assertRaisesRegex(AssertionError, r"(?s)\+ struct novel.b: offset 4, size 4, int\n\+ NOVEL = 3"):
            self.assert_listed(layouts_in(include, os.environ["CC"], self.folder), "layouts.txt")
