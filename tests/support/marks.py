"""The mark on a source file whose code may run in a signal handler, or while a thread is suspended."""

import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
MARK = "SIGNAL-SAFE"


def is_marked(path: Path) -> bool:
    return MARK in re.split(r"^#", path.read_text(), maxsplit=1, flags=re.MULTILINE)[0]
