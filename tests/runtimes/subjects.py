"""Records the programs and scripts here. STROBO_BUILD is the build folder."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from tests.library.subjects import BUILD, STROBO, HostTest
from tests.support.profilers import Command

PROGRAMS = BUILD / "tests/runtimes"
SAVED = "saved.strobo"


class RuntimeTest(HostTest):
    def need(self, path: Path) -> None:
        if not path.exists():
            self.assertFalse(os.environ.get("STROBO_NO_SKIPS"), f"{path} is missing")
            self.skipTest(f"{path} is missing")

    def run_command(self, command: Command, status: int = 0) -> list[str]:
        return self.lines_of(*command.argv, status=status, **command.env)

    def record(self, command: Command, *options: str, status: int = 0) -> list[str]:
        return self.run_command(command.under(STROBO, "record", "-o", SAVED, *options, "--"), status)

    def paths_to(self, function: str, among: Collection[str], *options: str) -> set[str]:
        """The ways in which `function` was reached, counting only those others."""
        stacks = self.stacks_in(function, SAVED, *options)
        return {" ".join(frame for frame in each.frames[1:] if frame in among or frame == function) for each in stacks}

    def assert_has_path(self, path: Sequence[str], *options: str) -> None:
        """Some stack has these functions in this order, and no others of them."""
        self.assertIn(" ".join(path), self.paths_to(path[-1], path, *options))

    def costs(self, key: str, *options: str) -> dict[str, int]:
        return {function["name"]: function[key] for function in self.report(SAVED, *options)["functions"]}

    def lines_in(self, function: str, *options: str) -> set[tuple[str, int]]:
        source = self.report(SAVED, "--lines", function, *options)["source"]
        return {(Path(line["file"]).name, line["line"]) for line in source[0]["lines"] if line["line"]}
