"""The ways to link the library, and what keeps it fit for MSVC."""

from __future__ import annotations

import json
import re
from pathlib import Path

from tests.library.subjects import BUILD, STROBO
from tests.runtimes.subjects import SAVED
from tests.support.profilers import output_of
from tests.windows.subjects import PROGRAMS, ROOT, WINE, WindowsTest


class Linking(WindowsTest):
    def test_both_libraries_start_from_the_environment_and_save_at_exit(self) -> None:
        for kind in ("shared", "static"):
            self.lines_of(PROGRAMS / f"annotated_{kind}", STROBO_OUTPUT=kind)
            self.assert_annotated_work(kind, works=5)

    def test_both_defer_to_the_agent(self) -> None:
        for kind in ("shared", "static"):
            self.lines_of(STROBO, "record", "-o", kind, "--", PROGRAMS / f"annotated_{kind}")
            self.assert_annotated_work(kind, works=5)

    def test_the_dlls_need_only_windows_and_export_only_their_own(self) -> None:
        for name in ("strobo.dll", "strobo-agent.dll"):
            tables = output_of("llvm-readobj-19", "--coff-imports", "--coff-exports", BUILD / "bin" / name)
            needed = re.findall(r"Import \{\n +Name: (\S+)", tables)
            self.assertEqual({each.lower() for each in needed}, {"kernel32.dll", "ntdll.dll", "msvcrt.dll"})
            exported = re.findall(r"Ordinal: \d+\n +Name: (\S+)", tables)
            self.assertTrue(exported)
            self.assertEqual([each for each in exported if not re.match("strobo_|__cyg_profile_func_", each)], [])


class Msvc(WindowsTest):
    def test_clang_cl_builds_a_consumer_with_the_import_library(self) -> None:
        sources = ROOT / "tests/windows/programs"
        libraries = [output_of("x86_64-w64-mingw32-gcc-posix", f"-print-file-name=lib{name}.a").strip()
                     for name in ("kernel32", "msvcrt")]
        # Without __clang__, the headers take the branches that are meant for MSVC itself.
        for language in (["/TC"], ["/TC", "/U__clang__"], ["/TP", "/U__clang__"]):
            self.lines_of("clang-cl-19", "/c", "/O2", "/Z7", "/W4", "/WX", "/GS-", *language, f"/I{ROOT}/include",
                          f"/I{sources}/bare", "/Foconsumer.obj", "--", sources / "consumer.c")
            self.lines_of("lld-link-19", "consumer.obj", BUILD / "lib/strobo.lib", *libraries, "/entry:start",
                          "/subsystem:console", "/nodefaultlib", "/debug", "/out:consumer.exe")
            self.lines_of(*WINE, "consumer.exe")
            self.assertEqual(self.paths_to("consumer_work", ["annotated", "consumer label", "[cut stack]"]),
                             {"annotated consumer label consumer_work"})
            self.assertEqual(self.report(SAVED)["counters"][0]["last"], 42)

    def test_the_sources_for_windows_use_no_gnu_extension(self) -> None:
        def includes_of(files: set[Path]) -> set[Path]:
            names = {name for path in files for name in re.findall(r'#include "(.+)"', path.read_text())}
            folders = [ROOT / "src", ROOT / "src/platform/x86_64", Path("/")]
            found = files | {folder / name for name in names for folder in folders if (folder / name).is_file()}
            return found if found == files else includes_of(found)

        compiled = {Path(each["file"]) for each in json.loads((BUILD / "compile_commands.json").read_text())}
        sources = {path for path in compiled if path.suffix in (".cpp", ".cxx")}
        files = includes_of({path for path in sources if "/tests/" not in str(path)})
        files = {path for path in files if path.is_relative_to(ROOT / "src") and "signals" not in path.parts}
        self.assertIn(ROOT / "src/library/tracer.cpp", files)
        gnu = re.compile(r"__builtin_|__attribute__|__atomic_|__int128|\basm *(volatile|\()|__asm__|__thread\b")
        # A line under a conditional has an alternative for MSVC.
        outside_conditionals = re.compile(r"^#if.*?^#endif", re.MULTILINE | re.DOTALL)
        self.assertEqual([path for path in files if gnu.search(outside_conditionals.sub("", path.read_text()))], [])
