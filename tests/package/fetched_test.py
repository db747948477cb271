"""Builds a program that fetches Strobo's sources, where none of the command's dependencies can be found."""

from __future__ import annotations

from tests.docs.blocks import ROOT
from tests.package.users import UserTest, sample

BARE = " ".join(["-DCMAKE_FIND_ROOT_PATH=/nonexistent -DLLVM_CONFIG=/nonexistent -DPKG_CONFIG_EXECUTABLE=/nonexistent",
                 *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE"))])


class Fetched(UserTest):
    def test_the_library_needs_nothing_else(self) -> None:
        # A repository of the files as they are now, committed or not.
        self.shell("""git init -q -b main source
                      git -C "$CHECKOUT" ls-files -zco --exclude-standard |
                        tar -C "$CHECKOUT" --null --ignore-failed-read -cT - | tar -xC source
                      git -C source add -A
                      git -C source -c user.name=test -c user.email= commit -qm Sources""", CHECKOUT=str(ROOT))
        program = self.build_with_cmake("user", "C", self.folder / "app.c", sample("FetchContent"),
                                        f"-DSTROBO_URL=file://{self.folder}/source {BARE}")
        self.assert_profiles_itself(program, ROOT / "build/bin/strobo")
        needed = self.shell(f"objdump -p {program} | awk '/NEEDED/ && !/ld-linux/ {{print $2}}'")
        self.assertEqual(needed, "libc.so.6\n")
        # The compiler's record of every header that it read.
        headers = self.shell("ninja -C user/build -t deps")
        self.assertIn("strobo.h", headers)
        self.assertNotRegex(headers, r"/(llvm|fmt|rapidjson|protozero|CLI)/|/(zlib|zstd|libdeflate|httplib)\.h")
