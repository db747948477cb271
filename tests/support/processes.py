"""What a process holds, from /proc."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tally:
    threads: int
    own_descriptors: int  # In the control's table.
    descriptors: int
    timers: int
    mappings: int
    resident_kib: int


def tally(pid: int) -> Tally:
    folder = Path(f"/proc/{pid}")
    tasks = list((folder / "task").iterdir())
    own = [task for task in tasks if (task / "comm").read_text() == "strobo:control\n"]
    return Tally(len(tasks), len(list((own[0] / "fd").iterdir())), len(list((folder / "fd").iterdir())),
                 (folder / "timers").read_text().count("ID:"), (folder / "maps").read_text().count("\n"),
                 int(re.findall(r"RssAnon:\s+(\d+)", (folder / "status").read_text())[0]))


def switches_by_thread(pid: int, prefix: str) -> dict[str, int]:
    """How often each thread whose name begins so has left its core."""
    statuses = {task.name: (task / "status").read_text() for task in Path(f"/proc/{pid}/task").iterdir()}
    return {tid: sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))
            for tid, status in statuses.items() if status.startswith(f"Name:\t{prefix}")}
