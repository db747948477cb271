"""Seconds from a program's exit to the end of `strobo report`, with `strobo record`'s naming in between."""

from __future__ import annotations

import re
import time
from pathlib import Path
from statistics import median

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, scratch_folder, succeeded
from bench.real_programs import cc1plus_command
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Perf, Profiler, ToolFailed, output_of
from tests.support.running import run

ROUNDS = 3
TARGET_S = 1
JDK = Path("/usr/lib/jvm/java-17-openjdk-amd64")
# Runs the rest of its arguments again and again, for as many seconds as the first says.
REPEATED = """end=$((${EPOCHREALTIME/[.,]} + $1 * 1000000))
while left=$((end - ${EPOCHREALTIME/[.,]})); ((left > 0)); do timeout ${left}e-6 "${@:2}"; done
echo "${EPOCHREALTIME/,/.}" >ended"""


def seconds_to_report(bench: Bench, profiler: Profiler, command: Command, seconds: int, folder: Path) -> float:
    repeated = command.under("bash", "-c", REPEATED, "bash", str(seconds))
    succeeded(run(profiler.wrap(repeated, folder, DEFAULT_RATE_HZ), folder, DEADLINE_S))
    if isinstance(profiler, Perf):
        output_of("perf", "report", "-f", "--stdio", "--no-inline", "-g", "none", "-i", folder / "perf.data")
    else:
        output_of(bench.command, "report", bench.strobo.recording(folder))
    return time.time() - float((folder / "ended").read_text())


def debug_file_of_jvm() -> Path:
    [build_id] = re.findall(r"Build ID: (\w+)", output_of("readelf", "-n", JDK / "lib/server/libjvm.so"))
    path = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    if not path.exists():
        raise ToolFailed("the JVM has no debug file: install openjdk-17-dbg")
    return path


def dwarf_megabytes(path: Path) -> float:
    """Each section's size once it is decompressed."""
    sections = re.findall(r"\] \.debug_.*\n\s+\w+ +\w+ \w+ (\w+).*\n.*\n(?:\s+Z\w+, (\w+))?",
                          output_of("readelf", "-tW", path))
    return sum(int(whole or stored, 16) for stored, whole in sections) / 1e6


def measure(bench: Bench) -> None:
    peers = [peer for peer in bench.peers if isinstance(peer, Perf)]
    print_header(["Program", "Recorded, s", "Strobo", f"At most {TARGET_S}", *("perf, with no lines" for _ in peers)])
    with scratch_folder() as folder:
        # The JVM compiles every method that javac calls, which takes it through much of its own code.
        jvm = (f"The JVM, with {dwarf_megabytes(debug_file_of_jvm()):.0f} MB of DWARF",
               Command([JDK / "bin/javac", "-J-Xcomp", "-d", ".", bench.source / "tests/runtimes/scripts/Split.java"]))
        for (name, command), seconds in ((("cc1plus", cc1plus_command(folder)), 10), (jvm, 1), (jvm, 10), (jvm, 30)):
            own = median(seconds_to_report(bench, bench.strobo, command, seconds, folder) for _ in range(ROUNDS))
            others = [seconds_to_report(bench, peer, command, seconds, folder) for peer in peers if seconds <= 10]
            verdict = bench.verdict("turnaround", own <= TARGET_S) if name == "cc1plus" else ""
            print_row([name, str(seconds), f"{own:.2f}", verdict, *(f"{each:.1f}" for each in others)])
