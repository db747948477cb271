"""The suite: every case that the C and C++ programs list, and those that need more than a name to start."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.support.profilers import Command, ToolFailed
from tests.support.running import run

SELF_LISTING_PROGRAMS = (
    "calls",
    "locks",
    "locks_jemalloc",
    "processes",
    "processes_asan",
    "signals",
    "stacks",
    "stacks_frame_pointers",
    "resources",
)

GDB = ("gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", "-iex", "set auto-load off")
GDB_LINES = r"expect .*|FAILED.*|Value returned.*|\$\d+ = .*|exited .*\]|received signal .*"


@dataclass(frozen=True)
class Case:
    name: str  # KIND.WHAT, or KIND_VARIANT.WHAT
    command: Command
    launcher: Sequence[str] = ()  # Goes before the profiler too.
    compared: str = r".+"  # The parts of the output that must not change.
    needs: Path | None = None  # What a compiler that may be missing would have built.

    @property
    def kind(self) -> str:
        return self.name.split(".")[0].split("_")[0]


def gdb_running(*commands: str) -> list[str]:
    return [*GDB, *(word for command in commands for word in ("-ex", command)), "--args"]


def cases_listed_by(program: Path) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="strobo-torture-") as folder:
        outcome = run(Command([program, "--list"]), Path(folder), 60)
    if outcome.status != 0:
        raise ToolFailed(f"{program.name} --list ended with {outcome.status}: {outcome.err}")
    return outcome.out.split()


def long_cases(build: Path) -> list[Case]:
    """These run only when they are named in full."""
    return [Case("locks.all_for_a_minute", Command([build / "torture/locks", "all_for_a_minute"]))]


def all_cases(build: Path) -> list[Case]:
    folder = build / "torture"
    cases = [
        Case(f"{program}.{name}", Command([folder / program, name]))
        for program in SELF_LISTING_PROGRAMS
        if program != "locks_jemalloc" or (folder / program).exists()  # A build for another system has no jemalloc.
        for name in cases_listed_by(folder / program)
    ]

    # ASAN_OPTIONS is for a `strobo` that was itself built with AddressSanitizer.
    preloading = {
        "LD_PRELOAD": "libpreload.so",  # It cannot hold a path with spaces.
        "LD_LIBRARY_PATH": str(folder / "plugins"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    debugged = Command([folder / "signals", "debugged"], {"ASAN_OPTIONS": "detect_leaks=0"})
    stepping = gdb_running("break breakpoint_here", "run", "print value", "nexti 8", "finish", "continue")
    java = ["java", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xmx64m", "-cp", str(folder), "Overflow"]
    cases += [
        Case("processes.preload_of_the_user", Command([folder / "processes", "preload_of_the_user"], preloading)),
        Case("signals.gdb_runs_the_program", debugged.under(*stepping), compared=GDB_LINES),
        Case("signals.gdb_runs_the_profiler", debugged, launcher=gdb_running("run"), compared=GDB_LINES),
        Case("signals.rust", Command([folder / "rust"]), needs=folder / "rust"),
        Case("signals.go_with_cgo", Command([folder / "go"]), needs=folder / "go"),
        Case("signals.jvm", Command(java), needs=folder / "Overflow.class"),
    ]
    return sorted(cases, key=lambda case: case.name)
