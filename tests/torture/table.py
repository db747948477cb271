"""The suite's results for several profilers, as Markdown."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

from tests.support.markdown import print_header, print_row
from tests.support.profilers import Profiler, Strobo
from tests.torture.cases import Case
from tests.torture.trial import HARMED, Result, Verdict, judge, run_unprofiled


def judge_all(case: Case, profilers: Sequence[Profiler]) -> list[Verdict]:
    start = time.monotonic()
    plain = run_unprofiled(case)
    hang_s = 20 + 20 * (time.monotonic() - start)
    verdicts = [judge(case, plain, profiler, hang_s) for profiler in profilers]
    print(case.name, ", ".join(verdict.result.value for verdict in verdicts), file=sys.stderr)
    return verdicts


def summary(verdicts: Sequence[Verdict]) -> str:
    harmed = sum(verdict.result in HARMED for verdict in verdicts)
    passed = sum(verdict.result is Result.PASSED for verdict in verdicts)
    skipped = sum(verdict.result is Result.SKIPPED for verdict in verdicts)
    return f"{passed} / {harmed} / {len(verdicts) - passed - harmed - skipped}"


def print_table(cases: Sequence[Case], profilers: Sequence[Profiler]) -> bool:
    """Returns whether Strobo passed."""
    rows = [(case, judge_all(case, profilers)) for case in cases]
    names = [profiler.name for profiler in profilers]
    judged = [(case, row) for case, row in rows if row[0].result not in (Result.SKIPPED, Result.BAD_CASE)]

    print("Passed / harmed / unharmed but badly profiled:")
    print_header(["Kind", "Cases", *names])
    for kind in [*sorted({case.kind for case, _ in judged}), "all"]:
        chosen = [row for case, row in judged if kind in (case.kind, "all")]
        print_row([kind, str(len(chosen)), *(summary(column) for column in zip(*chosen))])

    print_header(["Case", *names])
    for case, row in rows:
        if any(verdict.result is not Result.PASSED for verdict in row):
            print_row([f"`{case.name}`", *(verdict.result.value for verdict in row)])
    return not any(v.failed for _, row in rows for v, profiler in zip(row, profilers) if isinstance(profiler, Strobo))
