"""Whole stacks and bytes a sample, on real programs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from bench.context import DEFAULT_RATE_HZ, Bench, peer_cell, scratch_folder
from bench.real_programs import PROGRAMS
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Perf, Profiler, Stack, ToolFailed

TARGET_WHOLE_PERCENT = 99.9
TARGET_BYTES = 24
# The same test for every profiler, whatever it says of its own stacks. `_start` is not enough: it is often stripped.
ENTRY_POINT = re.compile(r"(_start|_dl_start\w*|__libc_start_main\w*|start_thread|\w*clone3?)(@.*)?")


def record(profiler: Profiler, program: str, folder: Path) -> list[Stack]:
    PROGRAMS[program](lambda command: profiler.wrap(command, folder, DEFAULT_RATE_HZ), folder)
    if not (stacks := profiler.stacks(folder)):
        raise ToolFailed(f"no samples of {program}")
    return stacks


def reaches_entry_point(stack: Stack) -> bool:
    return any(ENTRY_POINT.fullmatch(frame) for frame in stack.frames[:3])


def sample_count(stacks: Sequence[Stack]) -> int:
    return sum(stack.weight for stack in stacks)


def whole_percent(stacks: Sequence[Stack]) -> float:
    return 100 * sample_count([stack for stack in stacks if reaches_entry_point(stack)]) / sample_count(stacks)


def peer_figures(peer: Profiler, program: str) -> str:
    with scratch_folder() as folder:
        stacks = record(peer, program, folder)
        text = f"{whole_percent(stacks):.2f}%"
        if isinstance(peer, Perf):  # The others keep totals, not samples.
            text += f", {(folder / 'perf.data').stat().st_size / sample_count(stacks):.0f} bytes"
        return text


def measure(bench: Bench) -> None:
    targets = ["Whole", f"At least {TARGET_WHOLE_PERCENT}%", "Bytes a sample", f"At most {TARGET_BYTES}"]
    print_header(["Program", "Samples", *targets, *bench.peer_names])
    for program in PROGRAMS:
        with scratch_folder() as folder:
            stacks = record(bench.strobo, program, folder)
            info = bench.strobo.info(folder)
            file_bytes = bench.strobo.recording(folder).stat().st_size
        claimed_percent = 100 * info["stacks"]["whole"] / (info["stacks"]["whole"] + info["stacks"]["cut"])
        whole = min(whole_percent(stacks), claimed_percent)
        size = (file_bytes - info["file"]["names_bytes"]) / info["samples"]
        print_row([
            program,
            str(info["samples"]),
            f"{whole:.2f}%",
            bench.verdict(f"whole stacks: {program}", whole >= TARGET_WHOLE_PERCENT),
            f"{size:.1f}",
            bench.verdict(f"bytes a sample: {program}", size <= TARGET_BYTES),
            *(peer_cell(peer, lambda p: peer_figures(p, program)) for peer in bench.peers),
        ])
