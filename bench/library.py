"""What libstrobo costs a program that links it.

An annotation's time is that of a loop of it, less that of the empty loop. Its text has 16 bytes."""

from __future__ import annotations

import re
from pathlib import Path

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, peer_cell, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import AsyncProfiler, Command, Profiler, ToolFailed, output_of
from tests.support.running import run

IDLE_TARGET_NS = 1
RUNNING_TARGETS_NS = {"label": 5, "label_with_text": 5, "tag": 5, "state": 5, "marker": 50}
REQUEST_TARGET_US = 100
SLEEPERS = 1000
SLEEPERS_TARGET_PERCENT = 2
STATES_RATE_HZ = 10_000
RATE_TARGET_PERCENT = 2
SIZE_TARGET_KIB = 400


def words_of(command: Command, folder: Path) -> list[str]:
    return succeeded(run(command, folder, DEADLINE_S)).out.split()


def figures(bench: Bench, folder: Path, *arguments: str | Path) -> list[float]:
    return [float(word) for word in words_of(Command([bench.program("recording"), *arguments]), folder)]


def loop_times(bench: Bench, folder: Path, *arguments: Path) -> dict[str, float]:
    words = words_of(Command([bench.program("annotations"), *arguments]), folder)
    times = dict(zip(words[::2], map(float, words[1::2])))
    empty = times.pop("empty")
    return {name: max(0.0, time - empty) for name, time in times.items()}


def instructions(bench: Bench, loop: str) -> list[str]:
    library = bench.program("libannotated_out.so")
    text = output_of("objdump", f"--disassemble=loop_{loop}", "--no-show-raw-insn", library)
    if not (found := re.findall(r"^ +[0-9a-f]+:\t(?!nop|data16|cs |xchg)(\w+)", text, re.MULTILINE)):
        raise ToolFailed(f"no code for the loop {loop}")
    return found


def measure_annotations(bench: Bench, folder: Path) -> None:
    idle = loop_times(bench, folder)
    running = loop_times(bench, folder, bench.strobo.recording(folder))
    info = bench.strobo.info(folder)
    if dropped := info["dropped_markers"] + info["dropped_scopes"]:
        raise ToolFailed(f"{dropped} annotations were dropped, so their times would be too low")
    clock_ns = running.pop("clock_gettime")
    print_header(["Annotation", "Instructions when compiled out", "", "No profiler, ns", f"At most {IDLE_TARGET_NS}",
                  "While one runs, ns", "At most", ""])
    for name, time in running.items():
        left = len(instructions(bench, name)) - len(instructions(bench, "empty"))
        target = RUNNING_TARGETS_NS.get(name)
        print_row([
            name.replace("_", " "),
            str(left),
            bench.verdict(f"compiled out: {name}", left <= 0),
            f"{idle[name]:.2f}",
            bench.verdict(f"no profiler: {name}", idle[name] <= IDLE_TARGET_NS),
            f"{time:.1f}",
            *([str(target), bench.verdict(f"while running: {name}", time <= target)] if target else ["", ""]),
        ])
    print(f"\nIn the same run `clock_gettime` took {clock_ns:.1f} ns. No annotation was dropped.")


def measure_requests(bench: Bench, folder: Path) -> None:
    median, longest = figures(bench, folder, "requests", bench.strobo.recording(folder))
    print_header(["Call, 200 times", "Median, µs", "Longest, µs", f"Under {REQUEST_TARGET_US}"])
    verdict = bench.verdict("save request", longest < REQUEST_TARGET_US)
    print_row(["A save request", f"{median:.1f}", f"{longest:.1f}", verdict])
    print_row(["Waking a thread through a pipe", *(f"{time:.1f}" for time in figures(bench, folder, "wakeups")), ""])


def measure_sleepers(bench: Bench, folder: Path) -> None:
    def peer_percent(peer: Profiler) -> str:
        command = peer.wrap(Command([bench.program("recording"), "sleepers"]), folder, DEFAULT_RATE_HZ, wall=True)
        return f"{float(words_of(command, folder)[0]):.2f}%"

    percent, = figures(bench, folder, "sleepers", bench.strobo.recording(folder))
    # A profiler could be cheap by not looking.
    waited_us = sum(stack.weight for stack in bench.strobo.stacks(folder, "wall") if "read" in stack.frames)
    seen = waited_us * 1e3 / bench.strobo.info(folder)["duration_ns"]
    verdict = bench.verdict("sleeping threads", percent <= SLEEPERS_TARGET_PERCENT and seen >= 0.95 * SLEEPERS)
    floor, = figures(bench, folder, "sleepers")
    peers = [peer for peer in bench.peers if isinstance(peer, AsyncProfiler)]  # The others do not see sleeping threads.
    print_header(["Sleeping threads", "Seen with their stacks", "Share of a core",
                  f"At most {SLEEPERS_TARGET_PERCENT}%", "No profiler", *(peer.name for peer in peers)])
    print_row([str(SLEEPERS), f"{seen:.0f}", f"{percent:.2f}%", verdict, f"{floor:.2f}%",
               *(peer_cell(peer, peer_percent) for peer in peers)])


def measure_states(bench: Bench, folder: Path) -> None:
    seconds, percent = figures(bench, folder, "states", bench.strobo.recording(folder))
    rate = bench.strobo.info(folder)["samples"] / seconds
    floor_seconds, floor_percent, ticks = figures(bench, folder, "ticks")
    print_header(["Every 100 µs", "Times a second", f"Within {RATE_TARGET_PERCENT}%", "Share of a core"])
    verdict = bench.verdict("states every 100 µs", 100 * abs(rate / STATES_RATE_HZ - 1) <= RATE_TARGET_PERCENT)
    print_row(["States-only mode", f"{rate:.0f}", verdict, f"{percent:.1f}%"])
    print_row(["A thread that only sleeps", f"{ticks / floor_seconds:.0f}", "", f"{floor_percent:.1f}%"])


def size_and_needs(library: Path, folder: Path) -> tuple[float, list[str]]:
    output_of("strip", "-o", folder / "stripped", library)
    needed = re.findall(r"\(NEEDED\).*\[(lib.*?)\.so", output_of("readelf", "--dynamic", library))
    return (folder / "stripped").stat().st_size / 1024, needed


def measure_size(bench: Bench, folder: Path) -> None:
    print_header(["Library", "Stripped, KiB", "Needs", f"At most {SIZE_TARGET_KIB}, and libc alone"])
    size, needed = size_and_needs(bench.build / "lib/libstrobo.so", folder)
    verdict = bench.verdict("the library's size and needs", size <= SIZE_TARGET_KIB and needed == ["libc"])
    print_row(["libstrobo", f"{size:.0f}", ", ".join(needed), verdict])
    peers = {peer.name: peer.library for peer in bench.peers if isinstance(peer, AsyncProfiler)}
    if bench.peers:
        peers["gperftools"] = Path(output_of("g++", "-print-file-name=libprofiler.so.0").strip())
    for name, library in peers.items():
        size, needed = size_and_needs(library, folder)
        print_row([name, f"{size:.0f}", ", ".join(needed), ""])


def measure(bench: Bench) -> None:
    for part in (measure_annotations, measure_requests, measure_sleepers, measure_states, measure_size):
        with scratch_folder() as folder:
            part(bench, folder)
