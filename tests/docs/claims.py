"""Which test answers for which block, and the few samples that no test can run."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from tests.docs.blocks import Block, block_with

# Pages whose blocks are all run by another test, with its file or folder: {"docs/PAGE.md": "tests/FOLDER"}.
PAGES_CLAIMED_ELSEWHERE = {"docs/installing.md": "tests/package"}

# How a command or a block begins, why it is not run, and what is checked instead.
NOT_RUN = {
    "./dev ": ("installs packages and builds the project", "its command, and each label, target, fuzzer and section"),
    "cmake --preset ": ("builds the project", "that CMake and CTest list each preset"),
    "flamegraph.pl": ("is a third-party viewer", "the pipe up to it is run, and gives folded stacks"),
    "pyroscope.scrape ": ("needs Grafana Alloy", "its brackets, and its address and profiles against `strobo serve`"),
    "scrape_configs:": ("needs Parca", "it is parsed as YAML, and its address and profiles are checked likewise"),
}

CLAIMS: list[tuple[str, str]] = []

Test = TypeVar("Test")


def claims(page: str, words: str) -> Callable[[Callable[[Test, Block], None]], Callable[[Test], None]]:
    """Gives a test method the one block of the page that has these words."""
    def decorate(method: Callable[[Test, Block], None]) -> Callable[[Test], None]:
        assert method.__name__.startswith("test_"), f"{method.__name__} would never be run"
        CLAIMS.append((page, words))
        return lambda test: method(test, block_with(page, words))
    return decorate


def needs_claim(block: Block) -> bool:
    """The tag `text` is for output and diagrams, and does not excuse a command."""
    return block.language != "text" or bool(re.search(r"^(\$ |\./dev |strobo [a-z])", block.text, re.M))
