"""Follows the calls in strobo.dll from the code that runs while a thread is suspended."""

from __future__ import annotations

import re
import unittest
from pathlib import Path

from tests.library.subjects import BUILD
from tests.support.marks import SOURCES, is_marked
from tests.support.profilers import output_of

LIBRARY = BUILD / "bin/strobo.dll"

# The copying itself, and all that it can reach through a pointer: the unwinder, its view of the process, and the
# reader that a runtime's callback gets.
WHILE_SUSPENDED = r"Snapshot::copy_while_suspended|KnownSpace::|^[^(]*strobo::unwind::|view_of_thread"

# System calls, and functions that only compute.
ALLOWED = {"SuspendThread", "ResumeThread", "GetThreadContext", "GetThreadPriorityBoost", "SetThreadPriorityBoost",
           "NtQueryVirtualMemory", "NtReadVirtualMemory", "GetCurrentProcess", "SwitchToThread",
           "QueryPerformanceCounter", "QueryPerformanceFrequency", "memcpy", "memmove", "memset", "memcmp"}


class WhileSuspended(unittest.TestCase):
    addresses: dict[str, str] = {}
    uses: dict[str, set[str]] = {}

    @classmethod
    def setUpClass(cls) -> None:
        code = output_of("x86_64-w64-mingw32-objdump", "-d", "-C", "--no-show-raw-insn", LIBRARY)
        for address, name, body in re.findall(r"^(\w+) <(.+)>:\n((?:.+\n)*)", code, re.MULTILINE):
            cls.addresses[name] = address
            cls.uses.setdefault(name, set()).update(re.findall(r"\w <(.+?)(?:\+0x\w+)?>$", body, re.MULTILINE))

    def reach(self, roots: str) -> set[str]:
        found: set[str] = set()
        fresh = {name for name in self.uses if re.search(roots, name)}
        while fresh:
            found |= fresh
            fresh = {used for name in fresh for used in self.uses.get(name, ())} - found
        return found

    def imports_of(self, roots: str) -> set[str]:
        return {name.removeprefix("__imp_") for name in self.reach(roots) if name.startswith("__imp_")}

    def test_nothing_locks_allocates_or_logs(self) -> None:
        imports = self.imports_of(WHILE_SUSPENDED)
        self.assertEqual(imports - ALLOWED, set())
        self.assertLessEqual({"SuspendThread", "NtReadVirtualMemory", "ResumeThread"}, imports)

    def test_the_walk_that_comes_afterwards_would_be_caught(self) -> None:
        self.assertIn("RtlLookupFunctionEntry", self.imports_of("CopiedSpace::"))

    def test_all_that_it_reaches_is_marked(self) -> None:
        addresses = [f"0x{self.addresses[name]}" for name in self.reach(WHILE_SUSPENDED) if name in self.addresses]
        places = output_of("llvm-symbolizer-19", "--no-inlines", "-f=none", "-e", LIBRARY, *addresses)
        files = {(BUILD / name).resolve() for name in re.findall(r"^(.+?):\d+", places, re.MULTILINE)}
        own = {path for path in files if path.is_relative_to(SOURCES)}
        self.assertIn(SOURCES / "recorder/suspension/snapshot_copy.cpp", own)
        self.assertEqual([str(Path(path).relative_to(SOURCES)) for path in own if not is_marked(path)], [])
