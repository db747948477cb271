"""Runs each argument, a command line, on the emulated machine, and fails if any of them does."""

import shlex
import sys
import tempfile
import time
from pathlib import Path

from tests.guest.machine import machine

DEADLINE_S = 900


def succeeds(line: str) -> bool:
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="strobo-guest-") as folder:
        status, out, err = machine().run(shlex.split(line), {"STROBO_NO_SKIPS": "1"}, Path(folder), DEADLINE_S)
    ending = "no end" if status is None else f"status {status}"
    print(f"{out}{err}{line}: {ending} after {time.monotonic() - began:.0f} s", flush=True)
    return status == 0


if __name__ == "__main__":
    sys.exit(0 if all([succeeds(line) for line in sys.argv[1:]]) else 1)
