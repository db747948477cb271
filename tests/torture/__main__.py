"""Runs ordinary programs with and without a profiler at 10 kHz, and compares what they do."""

from __future__ import annotations

import argparse
import signal
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from tests.support.profilers import Controlled, EveryFeature, Profiler, Strobo, in_process_profilers
from tests.torture.cases import all_cases, long_cases
from tests.torture.hosted import Hosted
from tests.torture.soak import soak
from tests.torture.table import print_table
from tests.torture.trial import SKIPPED_STATUS, Result, judge, run_unprofiled


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.torture", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.set_defaults(patterns=[], source=None)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="name the cases")
    run = actions.add_parser("run", help="try `strobo record` and the library, and explain each failure")
    run.add_argument("--source", help="passed to strobo record")
    table = actions.add_parser("table", help="try Strobo, gperftools and the library in ASYNC_PROFILER_LIB")
    for action in (run, table):
        action.add_argument("--only", metavar="PROFILER", action="append", help="leave the other profilers out")
        action.add_argument("patterns", nargs="*", metavar="PATTERN", help="such as 'signals.*'; all by default")
    looped = actions.add_parser("soak", help="loop the suite beside a long-lived process")
    looped.add_argument("seconds", nargs="?", type=int, default=600)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    # A shell starts background jobs with this ignored, and the cases would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    cases = [case for case in all_cases(build) if any(fnmatchcase(case.name, p) for p in arguments.patterns or ["*"])]
    cases += [case for case in long_cases(build) if case.name in arguments.patterns]
    if not cases:
        sys.exit(f"no case matches {' '.join(arguments.patterns)}")

    if arguments.action == "list":
        print("\n".join(case.name for case in cases))
        return 0
    if arguments.action == "soak":
        return 0 if soak(build, cases, arguments.seconds) else 1

    options = ["--source", arguments.source] if arguments.source else []
    profilers: list[Profiler] = [Strobo(build, options), EveryFeature(build, options), Hosted(build), Controlled(build)]
    if arguments.action == "table":
        profilers += in_process_profilers(build)[1:]
    profilers = [each for each in profilers if not arguments.only or each.name in arguments.only]
    if not profilers:
        sys.exit(f"no profiler is called {' or '.join(arguments.only)}")
    if arguments.action == "table":
        return 0 if print_table(cases, profilers) else 1

    verdicts = []
    for case in cases:
        plain = run_unprofiled(case)
        for profiler in profilers:
            verdicts.append(verdict := judge(case, plain, profiler))
            print(f"{case.name}, {profiler.name}: {verdict.result.value}\n{verdict.detail}".strip(), flush=True)
    if all(verdict.result is Result.SKIPPED for verdict in verdicts):
        return SKIPPED_STATUS
    return 1 if any(verdict.failed for verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
