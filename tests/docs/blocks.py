"""Reads the code blocks out of the README and the pages under docs/."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# It may stand in a list or a quotation.
FENCE = re.compile(r"(?P<margin>(?:[ >]|[-*+] |\d+[.)] )*)(?P<mark>`{3,}(?!.*`)|~{3,})\s*(?P<language>\S*).*")


@dataclass(frozen=True)
class Block:
    page: str  # Such as docs/library.md.
    line: int  # That of the first line of the text, from 1.
    heading: str  # The nearest above it.
    language: str  # Empty if it has no tag, or is only indented.
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


def pages() -> list[str]:
    return ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").rglob("*.md"))]


def blocks_of(page: str) -> list[Block]:
    return parse((ROOT / page).read_text(encoding="utf-8"), page)


def block_with(page: str, words: str) -> Block:
    """The one block of the page that has these words."""
    found = [block for block in blocks_of(page) if words in block.text]
    if len(found) != 1:
        raise LookupError(f"{len(found)} blocks of {page} have '{words}'")
    return found[0]


def parse(markdown: str, page: str) -> list[Block]:
    lines = markdown.expandtabs(4).splitlines()
    blocks, heading, at = [], "", 0
    while at < len(lines):
        start, line = at, lines[at]
        at += 1
        if fence := FENCE.fullmatch(line):
            while at < len(lines) and not re.fullmatch(rf"[ >]*{fence['mark']}+\s*", lines[at]):
                at += 1
            if at == len(lines):
                raise ValueError(f"{page}:{start + 1}: this block is not closed")
            text = "".join(each[len(fence["margin"]):] + "\n" for each in lines[start + 1:at])
            blocks.append(Block(page, start + 2, heading, fence["language"], text))
            at += 1
        elif re.match(r" {4,}\S", line) and (start == 0 or not lines[start - 1].strip()):
            while at < len(lines) and (lines[at].startswith("    ") or not lines[at].strip()):
                at += 1
            text = "\n".join(each[4:] for each in lines[start:at]).rstrip() + "\n"
            blocks.append(Block(page, start + 1, heading, "", text))
        elif title := re.fullmatch(r"#+ +(.*)", line):
            heading = title[1]
    return blocks
