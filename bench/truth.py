"""Error in points against programs that time themselves.

`wall` and `crowded` ask for shares of elapsed time. There a peer gets the better of its wall and CPU modes."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from bench.context import DEADLINE_S, DEFAULT_RATE_HZ, Bench, is_root, peer_cell, scratch_folder, succeeded
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Profiler, Strobo, ToolFailed
from tests.support.running import NOBODY, run

CASES = ("split", "kernel", "lockstep", "short_threads", "deep", "wall", "page_faults", "short_calls", "crowded")
WALL_CASES = ("wall", "crowded")
TARGET_POINTS = 3


def error_in_points(profiler: Profiler, program: Path, case: str, wall: bool, as_nobody: bool = False) -> float:
    """The largest gap between a function's share in the profile and the share that the program measured."""
    with scratch_folder() as folder:
        user: dict[str, Any] = {}
        if as_nobody:
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(folder, NOBODY, NOBODY)
        command = profiler.wrap(Command([program, case]), folder, DEFAULT_RATE_HZ, wall)
        lines = succeeded(run(command, folder, DEADLINE_S, **user)).out.splitlines()
        stacks = profiler.stacks(folder, "wall" if wall else "cpu")
    shares = {name: float(percent) for name, percent in map(str.split, lines)}
    weights = {name: sum(stack.weight for stack in stacks if name in stack.frames) for name in shares}
    if not (total := sum(weights.values())):
        raise ToolFailed(f"no samples in {', '.join(shares)}")
    return max(abs(100 * weights[name] / total - share) for name, share in shares.items())


def peer_error(peer: Profiler, program: Path, case: str) -> str:
    errors = []
    if case in WALL_CASES:
        # gperftools' wall timer signals the main thread alone, so it may have no samples of the work.
        with suppress(ToolFailed):
            errors.append(error_in_points(peer, program, case, wall=True))
    errors.append(error_in_points(peer, program, case, wall=False))
    return f"{min(errors):.1f}"


def copy_for_everyone(bench: Bench, folder: Path) -> None:
    """The build folder may be one that only root can enter."""
    for name in ("bin/strobo", "lib/strobo/libstrobo-agent.so", "bench/truth"):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(bench.build / name, folder / name)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def measure(bench: Bench) -> None:
    if not is_root():
        print("\nThis run is not root's, so the figures as root are not measured.")
    users = ["Strobo, root", "Strobo, ordinary user"] if is_root() else ["Strobo, ordinary user"]
    print_header(["Program", *users, f"At most {TARGET_POINTS}", *bench.peer_names])
    program = bench.program("truth")
    with scratch_folder() as copy:
        copy_for_everyone(bench, copy)
        for case in CASES:
            wall = case in WALL_CASES
            errors = [error_in_points(bench.strobo, program, case, wall)]
            if is_root():
                errors.append(error_in_points(Strobo(copy), copy / "bench/truth", case, wall, as_nobody=True))
            verdict = bench.verdict(f"truth: {case}", max(errors) <= TARGET_POINTS)
            peers = [peer_cell(peer, lambda p: peer_error(p, program, case)) for peer in bench.peers]
            print_row([f"`{case}`", *(f"{error:.1f}" for error in errors), verdict, *peers])
