"""Loops the suite beside one long-lived profiled process, and watches that one and its collector for growth."""

from __future__ import annotations

import itertools
import os
import re
import select
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command, Strobo
from tests.support.running import finish, started
from tests.torture.cases import Case
from tests.torture.trial import DEADLINE_S, RATE_HZ, check_profile, describe, judge, run_unprofiled

RING = "2MB"  # Small, so that it is full before the first reading that counts.
ALLOWED_GROWTH = {"private memory, KiB": 4096, "shared memory, KiB": 8192, "mappings": 64, "descriptors": 16}

Reading = dict[str, int]


def read_usage(pid: int) -> Reading:
    process = Path(f"/proc/{pid}")
    kib = dict(re.findall(r"^(\w+):\s+(\d+) kB", (process / "status").read_text(), re.MULTILINE))
    return {
        "private memory, KiB": int(kib["RssAnon"]),
        "shared memory, KiB": int(kib["RssShmem"]),
        "mappings": (process / "maps").read_bytes().count(b"\n"),
        "descriptors": len(os.listdir(process / "fd")),
    }


def churn_for_a_second(record: subprocess.Popen[bytes]) -> int | None:
    """Returns the program's process id, or None if it hung or died."""
    assert record.stdin and record.stdout
    if record.poll() is not None:
        return None
    record.stdin.write(b".")
    if not select.select([record.stdout], [], [], DEADLINE_S)[0]:
        return None
    answer = record.stdout.readline()
    if not answer.strip().isdigit():
        print(answer.decode(errors="replace"), end="")
        return None
    return int(answer)


def report_growth(readings: dict[str, list[Reading]]) -> bool:
    """Compares the last quarter of the run with the second. Returns whether nothing grew."""
    steady = True
    print_header(["Process", "Measure", "Second quarter", "Last quarter", "Allowed growth", ""])
    for who, series in readings.items():
        quarter = len(series) // 4
        for measure, allowed in ALLOWED_GROWTH.items():
            values = [reading[measure] for reading in series]
            early, late = statistics.median_low(values[quarter:2 * quarter]), statistics.median_low(values[-quarter:])
            grew = late - early > allowed
            steady &= not grew
            print_row([who, measure, str(early), str(late), str(allowed), "GREW" if grew else "steady"])
    return steady


def watch_long_lived_process(build: Path, end: float) -> bool:
    strobo = Strobo(build, ["--ring", RING])
    readings: dict[str, list[Reading]] = {"program": [], "strobo record": []}
    with tempfile.TemporaryDirectory(prefix="strobo-soak-") as name:
        folder = Path(name)
        command = strobo.wrap(Command([build / "torture/locks", "churn"]), folder, RATE_HZ)
        with started(command, folder, stdin=subprocess.PIPE, bufsize=0) as record:
            while time.monotonic() < end or len(readings["program"]) < 4:
                if (pid := churn_for_a_second(record)) is None:
                    break
                readings["program"].append(read_usage(pid))
                readings["strobo record"].append(read_usage(record.pid))
            outcome = finish(record, DEADLINE_S)
        if pid is None or outcome.status != 0:
            print(f"The long-lived process hung or died: {describe(outcome)}")
            return False
        if (verdict := check_profile(strobo, folder, outcome)).failed:
            print(f"The long-lived process: {verdict.detail}")
            return False
    return report_growth(readings)


def soak(build: Path, cases: Sequence[Case], seconds: int) -> bool:
    end = time.monotonic() + seconds
    runs = failures = 0
    with ThreadPoolExecutor(1) as pool:
        long_lived = pool.submit(watch_long_lived_process, build, end)
        for case in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(cases)):
            verdict = judge(case, run_unprofiled(case), Strobo(build))
            runs += 1
            if verdict.failed:
                failures += 1
                print(f"{case.name}: {verdict.result.value}\n{verdict.detail}", flush=True)
    print(f"\n{runs} runs of the {len(cases)} cases in {seconds} s: {failures} failed")
    return long_lived.result() and failures == 0
