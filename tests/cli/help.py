"""What `strobo --help` and its commands' say, which the man page and the completions must agree with."""

from __future__ import annotations

import re
from functools import cache

from tests.library.subjects import STROBO
from tests.support.profilers import output_of


@cache
def help_of(*words: str) -> str:
    return output_of(STROBO, *words, "--help")


def commands() -> list[str]:
    names = re.findall(r"^  (\S+)", help_of().partition("Subcommands:")[2], re.M)
    assert "record" in names, help_of()
    return names


def options_of(*words: str) -> set[str]:
    names = set(",".join(re.findall(r"^  (-\S+)", help_of(*words), re.M)).split(","))
    assert "--help" in names, help_of(*words)
    return names
