"""Runs the tarball's files on glibc 2.28. The programs of build-portable have that glibc's loader."""

from __future__ import annotations

import re
import sys

from tests.docs.blocks import ROOT
from tests.package.users import UserTest, package

BUILD = ROOT / "build-portable"
SYSROOT = ROOT / "build-tools/portable/x86_64-conda-linux-gnu/sysroot"
ON_OLD_GLIBC = f"'{SYSROOT}/lib64/ld-linux-x86-64.so.2' --library-path '{SYSROOT}/lib64'"
# Those that reach what differs there: modules, threads, timers, and the functions that have versions or are missing.
TORTURE = ("locks.all_at_once", "locks.dlopen_and_dlclose", "signals.sent_by_another_thread_and_never_lost",
           "processes.threads_started_by_libc", "processes.posix_spawn", "processes.system", "processes.exec_by_*",
           "processes.insists_on_a_single_thread", "calls.*mask*")


class OldGlibc(UserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.shell(f"mkdir unpacked && tar -xf '{package('*.tar.gz')}' -C unpacked --strip-components 1")
        (cls.folder / "unpacked/torture").symlink_to(BUILD / "torture")
        (cls.folder / "unpacked/tests").symlink_to(BUILD / "tests")
        cls.variables = {"PYTHONPATH": str(ROOT), "STROBO_BUILD": str(cls.folder / "unpacked"),
                         "LD_LIBRARY_PATH": str(cls.folder / "unpacked/lib")}

    def test_no_file_needs_a_later_glibc(self) -> None:
        tables = self.shell("objdump -p unpacked/bin/strobo $(find unpacked/lib -name '*.so*' -type f)")
        needs = "".join(re.findall(r"Version References:.*?\n\n", tables, re.DOTALL))
        self.assertLessEqual(max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)), 28)

    def test_the_programs_have_that_glibc_and_the_tarballs_library(self) -> None:
        loaded = self.shell("LD_TRACE_LOADED_OBJECTS=1 unpacked/tests/sampling/sampling_shared")
        self.assertIn(f"{self.folder}/unpacked/lib/libstrobo.so.1", loaded)
        self.assertIn("release version 2.28", self.shell(f"{ON_OLD_GLIBC} {re.findall(r'/.*/libc.so.6', loaded)[0]}"))

    def test_the_library(self) -> None:
        classes = (f"tests.sampling.sampling_test.{name}" for name in ("Shared", "WithTheLoader"))
        self.shell(f"'{sys.executable}' -m unittest {' '.join(classes)}")

    def test_the_agent(self) -> None:
        patterns = " ".join(f"'{pattern}'" for pattern in TORTURE)
        self.shell(f"'{sys.executable}' -m tests.torture --build unpacked run --only Strobo {patterns}")

    def test_the_command_reads_and_names(self) -> None:
        self.shell("cc -g -Iunpacked/include -o app app.c -Lunpacked/lib -lstrobo && ./app")
        self.assert_sorts(f"{ON_OLD_GLIBC} unpacked/bin/strobo report plain.strobo --json")
