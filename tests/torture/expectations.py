"""Checks a profile against the "expect" lines that the program printed. See programs/case.h."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from tests.support.profilers import Stack

# What really stands above `main`, a thread's function or a fiber's: libc, Boost and the profiler's own wrapper.
STARTERS = re.compile(
    r"_start|__libc_start_\w+.*|\w*clone\d?|start_thread|__start_context|make_fcontext|libc\.so.*|.*strobo.*"
)


def is_marker(frame: str) -> bool:
    return frame.startswith("[")


def is_true_stack(frames: Sequence[str], chain: Sequence[str], may_be_cut: bool) -> bool:
    """Whether the callers of the chain's last function are the chain's. Recursion counts as one frame."""
    cut = is_marker(frames[0])
    callers = [frame for frame, _ in groupby(frames[cut:frames.index(chain[-1]) + 1])]
    if not all(fnmatchcase(frame, wanted) for frame, wanted in zip(reversed(callers), reversed(chain))):
        return False
    if not all(STARTERS.fullmatch(frame) for frame in callers[:-len(chain)]):
        return False
    return may_be_cut if cut else len(callers) >= len(chain)


def missing_samples(output: str, stacks: Sequence[Stack]) -> list[str]:
    """The functions that should have samples and have none."""
    wanted = {chain.split(";")[-1] for chain in re.findall(r"^expect \S+ (.+)$", output, re.MULTILINE)}
    seen = {frame for stack in stacks for frame in stack.frames}
    return sorted(name for name in wanted if not any(fnmatchcase(frame, name) for frame in seen))


def wrong_stacks(output: str, stacks: Sequence[Stack]) -> list[Sequence[str]]:
    wrong: list[Sequence[str]] = []
    for kind, text in re.findall(r"^expect (stack|stack-or-cut) (.+)$", output, re.MULTILINE):
        chain = text.split(";")
        for stack in stacks:
            if chain[-1] in stack.frames and not is_true_stack(stack.frames, chain, kind == "stack-or-cut"):
                wrong.append([frame for frame, _ in groupby(stack.frames)])
    return wrong
