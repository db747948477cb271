"""Milliseconds for the page of that recording to draw and to answer, in headless Chromium with no GPU."""

from __future__ import annotations

import json
from pathlib import Path
from statistics import median

from bench.context import DEADLINE_S, Bench, scratch_folder, succeeded
from bench.exports import SAMPLES, STACKS
from tests.support.markdown import print_header, print_row
from tests.support.profilers import Command
from tests.support.running import run

HERE = Path(__file__).resolve().parent
TARGET_LOAD_MS = 2000
TARGET_ANSWER_MS = 100


def measure(bench: Bench) -> None:
    with scratch_folder() as folder:
        page = folder / "page.html"
        recording = bench.large_recording(folder, SAMPLES, STACKS)
        succeeded(run(Command([bench.command, "export", recording, "-o", page]), folder, DEADLINE_S))
        script = Command([HERE.parent / "tests/viewers/run.sh", HERE / "page.js", page])
        times: dict[str, list[float]] = json.loads(succeeded(run(script, folder, 5 * DEADLINE_S)).out)
    print_header(["Action", "Median", "Slowest", "Target", "Median within it"])
    for action, values in times.items():
        target = TARGET_LOAD_MS if action == "first drawing" else TARGET_ANSWER_MS
        verdict = bench.verdict(action, median(values) <= target)
        print_row([action, f"{median(values):.0f}", f"{max(values):.0f}", str(target), verdict])
