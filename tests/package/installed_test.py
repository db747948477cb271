"""Installs Strobo in each way, and uses it from there."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from tests.docs.blocks import ROOT, blocks_of
from tests.package.users import PACKAGES, PAGE, UserTest, sample
from tests.support.running import NOBODY


class Installed(UserTest):
    prefix: Path

    @classmethod
    def install_at_home(cls, script: str) -> None:
        """The result is then moved, since nothing in it may depend on where it is."""
        (cls.folder / "build").symlink_to(ROOT / "build")
        (cls.folder / "build-packages").symlink_to(PACKAGES)
        cls.shell(script, HOME=str(cls.folder))
        cls.prefix = (cls.folder / ".local").rename(cls.folder / "moved")
        cls.variables = {"PATH": f"{cls.prefix}/bin:{os.environ['PATH']}", "CMAKE_PREFIX_PATH": str(cls.prefix),
                         "PKG_CONFIG_PATH": f"{cls.prefix}/lib/pkgconfig",
                         "LUA_CPATH": f"{cls.prefix}/lib/lua/5.4/?.so"}

    def test_the_two_commands(self) -> None:
        self.assertEqual(self.shell("command -v strobo"), f"{self.prefix}/bin/strobo\n")
        self.shell(f"cc -o unaware '{Path(__file__).with_name('unaware.c')}' && strobo record -- ./unaware")
        self.assert_sorts("strobo report --json")

    def test_find_package_from_c(self) -> None:
        for kind in ("shared", "static"):
            lines = sample("find_package").replace("::shared", f"::{kind}")
            self.assert_profiles_itself(self.build_with_cmake(kind, "C", self.folder / "app.c", lines))

    def test_pkg_config_and_the_reading_library(self) -> None:
        self.shell(sample("pkg-config"))
        self.assert_profiles_itself("./app", LD_LIBRARY_PATH=f"{self.prefix}/lib")
        lines = sample("find_package").replace("::shared", "::symbols")
        reader = self.build_with_cmake("reader", "CXX", Path(__file__).with_name("reader.cpp"), lines)
        self.assertIn(";main;sort_numbers;sort: ascending;", self.shell(f"{reader} plain.strobo"))
        self.assertRegex(self.shell(f"{reader} app.c"), "^refused: .*app.c")
        exported = self.shell(f"nm -DCj --defined-only {self.prefix}/lib/libstrobo-profile.so").splitlines()
        public = "strobo::(Recording::|export_f|symbolize)"
        self.assertEqual([name for name in exported if not re.match(public, name)], [])

    def test_the_lua_module(self) -> None:
        self.shell("""strobo record -o lua.strobo -- lua5.4 -l strobo -e \\
                      'function spin() while os.clock() < 0.2 do end end spin()'""")
        self.assertIn("spin", self.shell("strobo report lua.strobo"))

    def test_the_manual_and_the_completions(self) -> None:
        self.assertIn("--rate", self.shell("man strobo"))
        self.assertIn("strobo", self.shell(f"source {self.prefix}/share/bash-completion/completions/strobo; complete"))

    def test_nothing_points_into_the_checkout(self) -> None:
        files = f"{self.prefix}/bin/strobo $(find {self.prefix}/lib/{{libstrobo*,strobo,lua}} -name '*strobo*.so*')"
        paths = re.findall(r"\(R\w*PATH\).*\[(.*)\]", self.shell(f"readelf -d {files}"))
        self.assertEqual(paths, ["$ORIGIN/../.."])
        self.assertNotIn(str(ROOT), self.shell(f"cat {self.prefix}/lib/{{cmake/strobo/*,pkgconfig/strobo.pc}}"))


class CmakeInstall(Installed):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.install_at_home(sample("cmake --install"))

    def test_each_sample_of_the_page_has_a_test(self) -> None:
        sources = "".join(path.read_text() for path in Path(__file__).parent.glob("*_test.py"))
        used = {sample(words) for words in re.findall(r'sample\("([^"]+)"\)', sources)}
        self.assertEqual({block.text for block in blocks_of(PAGE)}, used)


class Tarball(Installed):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.install_at_home(sample("tar -xf"))


class Deb(Installed):
    """In a mount namespace, over layers that take every change to the system."""

    @classmethod
    def setUpClass(cls) -> None:
        if os.geteuid() != 0:
            if os.environ.get("STROBO_NO_SKIPS"):
                raise AssertionError("installing the .deb needs root")
            raise unittest.SkipTest("installing the .deb needs root")
        super().setUpClass()
        holder = subprocess.Popen(["unshare", "--mount", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        cls.addClassCleanup(holder.communicate)
        assert holder.stdin and holder.stdout
        os.write(holder.stdin.fileno(), b"\n")
        assert holder.stdout.readline(), "no mount namespace could be made"
        cls.launcher = ["nsenter", f"--target={holder.pid}", "--mount", f"--wd={cls.folder}"]
        # By whole paths, since the current folder still belongs to the outer namespace.
        cls.shell("""for top in usr etc var; do
                       layer=$PWD/layers/$top && mkdir -p "$layer"/{upper,work}
                       mount -t overlay -o "lowerdir=/$top,upperdir=$layer/upper,workdir=$layer/work" none /$top
                     done""")
        shutil.copytree(PACKAGES, cls.folder / "build-packages")
        paths = cls.shell("dpkg-deb --fsys-tarfile build-packages/*.deb | tar -t").splitlines()
        assert all(path.startswith("./usr/") for path in paths), "the package has files outside the layers"
        # Images for containers tell dpkg to leave manuals out.
        cls.shell("grep -rl path-exclude /etc/dpkg | xargs -r rm || true")
        cls.shell(sample("apt-get install"), DEBIAN_FRONTEND="noninteractive")
        cls.prefix = Path("/usr")

    def test_the_notices_are_with_the_docs(self) -> None:
        self.assertIn("llvm-19.txt", self.shell("ls /usr/share/doc/strobo/notices"))

    def test_an_ordinary_user_can_record(self) -> None:
        self.folder.chmod(0o777)
        self.shell(f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups "
                   "strobo record -o user.strobo -- perl -e '1 while (times)[0] < 0.2'")
        self.assertIn("Perl_runops_standard", self.shell("strobo report user.strobo"))
