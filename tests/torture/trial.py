"""Runs one case without a profiler and with one, and says how they differ."""

from __future__ import annotations

import difflib
import os
import re
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tests.guest.machine import IMAGE
from tests.support.profilers import Controlled, Profiler, Strobo, ToolFailed
from tests.support.running import NOBODY, Outcome, run
from tests.torture.cases import Case
from tests.torture.expectations import missing_samples, wrong_stacks
from tests.torture.hosted import Hosted

RATE_HZ = 2000 if IMAGE else 10_000  # The emulated machine is more than five times slower.
DEADLINE_S = 180
SKIPPED_STATUS = 77


class Result(Enum):
    PASSED = "ok"
    SKIPPED = "skipped"
    BAD_CASE = "fails unprofiled"
    HUNG = "hung"
    CRASHED = "crashed"
    CHANGED = "changed"
    NOT_PROFILED = "no samples"
    WRONG_STACK = "wrong stack"


HARMED = (Result.HUNG, Result.CRASHED, Result.CHANGED)


@dataclass(frozen=True)
class Verdict:
    result: Result
    detail: str = ""

    @property
    def failed(self) -> bool:
        return self.result not in (Result.PASSED, Result.SKIPPED)


def describe(outcome: Outcome) -> str:
    ending = "no end" if outcome.status is None else f"status {outcome.status}"
    return f"{ending}\nstdout:\n{outcome.out}stderr:\n{outcome.err}"


def run_unprofiled(case: Case) -> Outcome | Verdict:
    """What the case does when left alone, or why there is nothing to compare with."""
    if case.needs and not case.needs.exists():
        return Verdict(Result.SKIPPED, f"no compiler was found for {case.needs.name}")
    if IMAGE and "gdb" in case.name:
        return Verdict(Result.SKIPPED, "the emulated machine has no gdb")
    if IMAGE and "100000" in case.name:
        return Verdict(Result.SKIPPED, "the emulated machine is too slow for it")
    with tempfile.TemporaryDirectory(prefix="strobo-torture-") as folder:
        plain = run(case.command.under(*case.launcher), Path(folder), DEADLINE_S)
    if plain.status == SKIPPED_STATUS:
        return Verdict(Result.SKIPPED, plain.out.strip())
    if plain.status != 0 or "FAILED" in plain.out or "expect " not in plain.out:
        return Verdict(Result.BAD_CASE, describe(plain))
    return plain


def compare_behaviour(case: Case, plain: Outcome, profiled: Outcome) -> Verdict:
    if profiled.status is None:
        return Verdict(Result.HUNG, describe(profiled))
    if profiled.status > 128:
        return Verdict(Result.CRASHED, describe(profiled))
    before, after = (re.findall(case.compared, outcome.out) for outcome in (plain, profiled))
    if profiled.status != plain.status or before != after:
        difference = difflib.unified_diff(before, after, "unprofiled", "profiled", lineterm="")
        return Verdict(Result.CHANGED, "\n".join([*difference, describe(profiled)]))
    return Verdict(Result.PASSED)


def check_profile(profiler: Profiler, folder: Path, profiled: Outcome, case: str = "") -> Verdict:
    try:
        stacks = profiler.stacks(folder)
    except ToolFailed as error:
        return Verdict(Result.NOT_PROFILED, str(error))
    missing = missing_samples(profiled.out, stacks)
    if isinstance(profiler, Hosted):
        missing = [function for function in missing if profiler.can_sample(case, function)]
    if missing:
        return Verdict(Result.NOT_PROFILED, f"no samples in {', '.join(missing)}\n{profiled.err}")
    # The peers do not mark a cut stack, so theirs cannot be told from a wrong one.
    if isinstance(profiler, Strobo) and (wrong := wrong_stacks(profiled.out, stacks)):
        return Verdict(Result.WRONG_STACK, "\n".join(";".join(frames) for frames in wrong[:10]))
    return Verdict(Result.PASSED)


def judge(case: Case, plain: Outcome | Verdict, profiler: Profiler, deadline_s: float = DEADLINE_S) -> Verdict:
    if isinstance(plain, Verdict):
        return plain
    if isinstance(profiler, Hosted) and (reason := profiler.why_not(case.name)):
        return Verdict(Result.SKIPPED, reason)
    with tempfile.TemporaryDirectory(prefix="strobo-torture-") as name:
        folder = Path(name)
        if os.geteuid() == 0 and not isinstance(profiler, Strobo):  # A peer may write after it has dropped privileges.
            os.chown(folder, NOBODY, os.getegid())
            folder.chmod(0o770)
        profiled = run(profiler.wrap(case.command, folder, RATE_HZ).launched_by(*case.launcher), folder, deadline_s)
        verdict = compare_behaviour(case, plain, profiled)
        if verdict.failed or isinstance(profiler, Controlled):
            return verdict
        return check_profile(profiler, folder, profiled, case.name)
