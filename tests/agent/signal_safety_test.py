"""Links the agent again from its handlers alone, and looks at what the linker had to keep."""

from __future__ import annotations

import os
import re
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

from tests.support.marks import SOURCES, is_marked
from tests.support.profilers import output_of

HANDLERS = (
    "_ZN6strobo5agent18on_sampling_signalEiP9siginfo_tPv",
    "_ZN6strobo5agent17on_program_signalEiP9siginfo_tPv",
    "_ZN6strobo8platform17on_library_signalEiP9siginfo_tPv",
)
# Its start, its loop, and the errands that the library gives it.
HELPER_THREAD = (
    "_ZN6strobo8platform12HelperThread5startEPFvPvbES2_",
    "_ZN6strobo8recorder6Helper5startEv",
    "_ZN6strobo8recorder9open_sinkEmRNS0_9ChunkPoolEjRKNS0_8SettingsEm",
    "_ZN6strobo8recorder10set_pausedEmb",
    "_ZN6strobo8recorder10close_sinkEm",
    "_ZN6strobo8recorder11flush_sinksEv",
    "_ZN6strobo8recorder12find_threadsEv",
)
SAVE_REQUEST = "_ZN6strobo7library8Profiler12request_saveENS0_5ErrorEPK19strobo_save_request"

PROCESSOR = os.environ["PROCESSOR"]
BINUTILS = os.environ["BINUTILS"]  # How the names of the tools for that processor begin.
LOADER = {"x86_64": "ld-linux-x86-64.so.2", "arm64": "ld-linux-aarch64.so.1"}[PROCESSOR]
OTHER_FOLDERS = {"windows", "macos", "suspension", "musl", "x86_64", "arm64"} - {PROCESSOR}

# POSIX lists sigaction as async-signal-safe, and glibc's manual _dl_find_object and getauxval.
ALLOWED = {"__sigaction", "_dl_find_object", *(["getauxval"] if PROCESSOR == "arm64" else [])}


def undefined_symbols(library: Path | str) -> set[str]:
    """But for arm64's atomic operations, which are a few instructions each in libgcc."""
    return set(re.findall(r" U (?!__aarch64_)([^@\s]+)", output_of(f"{BINUTILS}nm", "-D", library)))


def without_constructors(path: Path, folder: Path) -> Path:
    """The linker would keep them, and all that they call."""
    copy = folder / str(path).lstrip("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    output_of(f"{BINUTILS}objcopy", "-g", "-R", ".init_array", "-R", ".fini_array", path, copy)
    return copy


def for_this_build(files: Iterable[Path]) -> set[Path]:
    return {path for path in files if not OTHER_FOLDERS & set(path.relative_to(SOURCES).parts)}


class Reach:
    """The code that some functions can reach, by direct calls and through tables of virtual functions."""

    def __init__(self, roots: list[str], extra_source: str = "") -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "extra.cpp").write_text(extra_source)
            inputs = [without_constructors(Path(each), folder) for each in os.environ["AGENT_INPUTS"].split("|")]
            (folder / "versions").write_text("{ local: *; };")
            options = ["--gc-sections", f"--version-script={folder}/versions", f"-Map={folder}/map",
                       *(f"--require-defined={root}" for root in roots)]
            output_of(os.environ["CXX"], "-shared", "-fPIC", "-nostdlib", "-fuse-ld=bfd", f"-Wl,{','.join(options)}",
                      folder / "extra.cpp", *inputs, "-o", folder / "reach.so")
            self.outside_calls = undefined_symbols(folder / "reach.so")
            self.has_thread_locals = " TLS " in output_of(f"{BINUTILS}readelf", "-lW", folder / "reach.so")
            kept = (folder / "map").read_text().partition("Linker script and memory map")[2]
        objects = re.findall(r"^ \.text\S*\s+0x\w+\s+0x0*[1-9a-f]\w* (.+)$", kept, re.MULTILINE)
        places = (re.search(r".*src/(\w+)/.*?(\w+\.cpp)\.o\)?$", each) for each in objects)
        self.files = for_this_build(path for each in places if each for path in (SOURCES / each[1]).rglob(each[2]))


def header_named(name: str) -> Path:
    folders = (".", "platform/linux/glibc", f"platform/{PROCESSOR}", f"platform/linux/{PROCESSOR}",
               f"agent/linux/{PROCESSOR}")
    return next(path for folder in folders if (path := SOURCES / folder / name).exists())


def includes_of(files: set[Path]) -> set[Path]:
    names = {name for path in files for name in re.findall(r'#include "(.+)"', path.read_text())}
    found = files | for_this_build(map(header_named, names))
    return found if found == files else includes_of(found)


class SignalSafety(unittest.TestCase):
    def test_handlers_call_nothing_unsafe(self) -> None:
        reach = Reach(list(HANDLERS))
        self.assertEqual(reach.outside_calls - ALLOWED, set())
        self.assertIn(SOURCES / "unwind/walker.cpp", reach.files)

    def test_the_helper_thread_keeps_the_same_rules_and_has_no_thread_locals(self) -> None:
        reach = Reach(list(HELPER_THREAD))
        self.assertEqual(reach.outside_calls - ALLOWED, set())
        self.assertFalse(reach.has_thread_locals)
        self.assertIn(SOURCES / "recorder/signals/watcher.cpp", reach.files)

    def test_a_request_to_save_calls_nothing_unsafe(self) -> None:
        reach = Reach([SAVE_REQUEST])
        self.assertEqual(reach.outside_calls, set())
        self.assertIn(SOURCES / "library/save_request.cpp", reach.files)

    def test_an_unsafe_call_deep_in_the_handler_is_caught(self) -> None:
        # These take the place of the recorder's own file, which the handler reaches in two steps.
        unsafe = """
            #include <cstdlib>
            namespace strobo::platform { struct Interrupt; }
            namespace strobo::recorder {
            struct Core;
            void* leak;
            void take_sample(Core&, const platform::Interrupt&) { leak = std::malloc(1); }
            }"""
        self.assertEqual(Reach(list(HANDLERS), unsafe).outside_calls - ALLOWED, {"malloc"})

    def test_all_that_they_reach_is_marked(self) -> None:
        files = includes_of(Reach([*HANDLERS, *HELPER_THREAD]).files)
        self.assertEqual([str(path.relative_to(SOURCES)) for path in sorted(files) if not is_marked(path)], [])

    def test_the_agent_needs_only_the_c_library_and_binds_at_once(self) -> None:
        dynamic = output_of(f"{BINUTILS}readelf", "-d", os.environ["AGENT"])
        needed = set(re.findall(r"Shared library: \[(.+)\]", dynamic))
        self.assertLessEqual(needed, {"libc.so.6", LOADER})
        self.assertIn("BIND_NOW", dynamic)
        exported = output_of(f"{BINUTILS}nm", "-D", "--defined-only", os.environ["AGENT"])
        self.assertNotRegex(exported, r" (_Z|mem|strobo(?!_agent_table))")

    def test_no_variable_needs_a_constructor(self) -> None:
        """One could run after the agent has started, and would touch every page of a large array."""
        self.assertNotIn("_GLOBAL__sub_I", output_of(f"{BINUTILS}nm", os.environ["AGENT"]))

    def test_the_list_of_own_system_calls_is_whole(self) -> None:
        lists = (header_named(name).read_text() for name in ("platform/linux/own_syscalls.h", "abi.h"))
        listed = set(re.findall(r"SYS_\w+", "".join(lists)))
        files = for_this_build([*(SOURCES / "platform").rglob("*.[ch]*"), *(SOURCES / "agent").rglob("*.[ch]*")])
        made = {name for path in files for name in re.findall(r"\bsys\((SYS_\w+)", path.read_text())}
        self.assertIn("SYS_perf_event_open", made)
        self.assertEqual(made - listed, set())
