"""Measures Strobo beside gperftools, perf and the async-profiler library in ASYNC_PROFILER_LIB."""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from bench import (allocations, control, denied, diff, exports, library, memory, overhead, page, pause, programs,
                   runtimes, scaling, sources, startup, tracing, truth, turnaround, unwind)
from bench.context import Bench, is_root
from tests.support.profilers import ToolFailed

MODULES = (truth, pause, sources, unwind, programs, overhead, turnaround, memory, scaling, startup, denied, library,
           exports, page, diff, runtimes, tracing, allocations, control)
SECTIONS = {module.__name__.split(".")[-1]: module for module in MODULES}


def describe_machine() -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    paranoid = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    return (
        f"{cpu[0]}, {os.cpu_count()} cores, Linux {platform.release()}, perf_event_paranoid {paranoid}, "
        f"as {'root' if is_root() else 'an ordinary user'}, load {os.getloadavg()[0]:.1f} at the start."
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--no-peers", action="store_true", help="measure Strobo alone")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}; choose from {', '.join(SECTIONS)}")

    bench = Bench(arguments.build.resolve(), with_peers=not arguments.no_peers)
    print(describe_machine())
    failed = []
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}", flush=True)
        try:
            SECTIONS[name].measure(bench)
        except ToolFailed as error:
            failed.append(name)
            print(f"\nThis section failed: {error}")

    if bench.missed:
        print(f"\nMissed: {'; '.join(bench.missed)}.")
    if failed:
        print(f"\nNot measured in full: {', '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
