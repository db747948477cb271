"""What a process holds, from /proc."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tally:
    threads: int
    descriptors: int  # In every thread's table.
    timers: int
    mappings: int
    resident_kib: int


def tally(pid: int) -> Tally:
    folder = Path(f"/proc/{pid}")
    tasks = list((folder / "task").iterdir())
    return Tally(len(tasks), sum(len(list((task / "fd").iterdir())) for task in tasks),
                 (folder / "timers").read_text().count("ID:"), (folder / "maps").read_text().count("\n"),
                 int(re.findall(r"RssAnon:\s+(\d+)", (folder / "status").read_text())[0]))


def switches_by_thread(pid: int, prefix: str) -> dict[str, int]:
    """How often each thread whose name begins so has left its core."""
    statuses = {task.name: (task / "status").read_text() for task in Path(f"/proc/{pid}/task").iterdir()}
    return {tid: sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))
            for tid, status in statuses.items() if status.startswith(f"Name:\t{prefix}")}
