"""The ways to pause a thread as briefly as perf does, at 10 kHz, and what each would do to a program."""

from __future__ import annotations

from bench.context import DEADLINE_S, Bench, scratch_folder
from bench.pause import RATE_HZ, ROUND_S, ROUNDS, Floor, median_ratio, paired_rounds
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Perf, Profiler
from tests.support.running import run

TRIES = 10
DEBUGGER = ("gdb", "-nx", "-batch", "-ex", "set startup-with-shell off", "-ex", "run", "--args")


def harmed(bench: Bench, profiler: Profiler, deed: str) -> str:
    count = 0
    for _ in range(TRIES):
        with scratch_folder() as folder:
            command = Command([bench.program("exposed"), deed])
            if deed != "work":
                command = profiler.wrap(command, folder, RATE_HZ)
            elif isinstance(profiler, Floor):  # It cannot follow a child.
                command = profiler.wrap(command, folder, RATE_HZ).launched_by(*DEBUGGER)
            else:
                command = profiler.wrap(command.under(*DEBUGGER), folder, RATE_HZ)
            count += "done" not in run(command, folder, DEADLINE_S).out.splitlines()
    return f"{count} of {TRIES}"


def measure(bench: Bench) -> None:
    sources: dict[str, Profiler] = {
        "Strobo": bench.strobo,
        "perf": Perf(),
        "An empty handler of SIGTRAP": Floor(bench, "sigtrap"),
        "The kernel copies 8 KiB of stack": Floor(bench, "kernel"),
        "The kernel copies 63 KiB, its most": Floor(bench, "kernel", FLOOR_STACK=str(63 * 1024)),
    }
    print_header(["Source", "Pause at 64 frames", "At 512", "Killed after resetting its handlers",
                  "Killed after `exec`", "Stopped in gdb"])
    pauses = {}
    for name, profiler in sources.items():
        commands = (Command([bench.program("pause"), str(frames), str(ROUND_S)]) for frames in (64, 512))
        pauses[name] = [median_ratio(paired_rounds(bench, command, profiler, ROUNDS)) for command in commands]
        print_row([name, *(f"{each:.2f}" for each in pauses[name]),
                   *(harmed(bench, profiler, deed) for deed in ("reset", "exec", "work"))])
    print("\nNo longer than perf at 64 frames:", bench.verdict("sources", pauses["Strobo"][0] <= pauses["perf"][0]))
