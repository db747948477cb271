"""Uses the Windows zip under Wine, with nothing of the build on the path."""

from __future__ import annotations

import shutil

from tests.docs.blocks import ROOT
from tests.package.users import UserTest, package, sample


class Zip(UserTest):
    def test_a_program_links_the_library_and_is_recorded(self) -> None:
        shutil.unpack_archive(package("*.zip"), self.folder)
        prefix = (self.folder / package("*.zip").stem).rename(self.folder / "Strobo for Windows")
        self.variables.update(CMAKE_PREFIX_PATH=str(prefix), WINEPATH=str(prefix / "bin"), WINEDEBUG="-all",
                              WINEPREFIX=str(ROOT / "build-windows/wine"), LC_ALL="C.UTF-8",
                              WINEDLLOVERRIDES="mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d")
        self.addCleanup(self.shell, "wineserver -k || true")
        self.shell('mkdir -p "$WINEPREFIX"; { wineserver -p || true; wine wineboot -i; } </dev/null >/dev/null 2>&1')

        options = "-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix"
        program = self.build_with_cmake("user", "C", self.folder / "app.c", sample("find_package"), options)
        self.shell(f"wine strobo.exe record -- {program}.exe")
        for recording in ("profile.strobo", "plain.strobo"):
            self.assertIn("sort_numbers", self.shell(f"wine strobo.exe report {recording} --tree"))
