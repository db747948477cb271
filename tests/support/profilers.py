"""Strobo and its peers behind one interface, for the torture suite and the benchmarks."""

from __future__ import annotations

import json
import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.guest.machine import on_host


class ToolFailed(Exception):
    """A program that should have worked did not."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)  # Added to this process's.

    def under(self, *launcher: str | Path) -> Command:
        return Command([*launcher, *self.argv], self.env)

    def launched_by(self, *launcher: str | Path) -> Command:
        """As `under`, but the launcher does not get the settings, so a preloaded profiler stays out of it."""
        if not launcher or "LD_PRELOAD" not in self.env:
            return self.under(*launcher)
        return Command([*launcher, "env", *(f"{name}={value}" for name, value in self.env.items()), *self.argv])

    def preloading(self, library: str | Path, **settings: str) -> Command:
        libraries = f"{library} {self.env.get('LD_PRELOAD', '')}".strip()
        # Or AddressSanitizer refuses to run. `strobo record` sets it too.
        asan = f"{self.env.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0".lstrip(":")
        return Command(self.argv, {**self.env, **settings, "LD_PRELOAD": libraries, "ASAN_OPTIONS": asan})

    def environment(self) -> dict[str, str]:
        return {**os.environ, "DEBUGINFOD_URLS": "", **self.env}


@dataclass(frozen=True)
class Stack:
    frames: Sequence[str]  # Root first.
    weight: int


def output_of(*argv: str | Path) -> str:
    environment = Command(argv).environment()
    done = subprocess.run(on_host(argv), env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise ToolFailed(f"{Path(argv[0]).name} {argv[1]} ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def parse_folded(text: str) -> list[Stack]:
    lines = (line.rpartition(" ") for line in text.splitlines())
    return [Stack(frames.split(";"), int(weight)) for frames, _, weight in lines if frames]


class Profiler(ABC):
    name: str

    @abstractmethod
    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        """The command, profiled into `folder`. `wall` asks for elapsed time where the profiler has such a mode."""

    @abstractmethod
    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        """What was recorded, from every process. Only Strobo has more than one metric."""

    def sample_count(self, folder: Path) -> int:
        return sum(stack.weight for stack in self.stacks(folder))


class Strobo(Profiler):
    name = "Strobo"

    def __init__(self, build: Path, options: Sequence[str] = ()) -> None:
        self.program = build / "bin/strobo"
        self.options = options

    @staticmethod
    def recording(folder: Path) -> Path:
        return folder / "profile.strobo"

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        return command.under(
            self.program, "record", "-o", self.recording(folder), "--rate", str(rate), *self.options, "--"
        )

    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        text = output_of(self.program, "export", self.recording(folder), "--format", "folded", "--metric", metric)
        return [Stack(stack.frames[1:], stack.weight) for stack in parse_folded(text)]  # The first is the thread.

    def info(self, folder: Path) -> Any:
        return json.loads(output_of(self.program, "info", self.recording(folder), "--json"))


class EveryFeature(Strobo):
    name = "every feature"

    def __init__(self, build: Path, options: Sequence[str] = ()) -> None:
        super().__init__(build, [*options, "--features", "allocations,mainthreadio,fileio,memory,power"])


class Controlled(Strobo):
    """`strobo run`, as a flight recorder. Nobody saves it, so it shows only whether the program comes to harm."""

    name = "strobo run"

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        ring = ["--ring", "1MB", "--rate", str(rate)]
        return command.under(self.program, "run", "--dir", folder / "sockets", *ring, "--")


class Gperftools(Profiler):
    name = "gperftools"
    HIGHEST_RATE = 4000

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        settings = {"CPUPROFILE": str(folder / "gperftools"), "CPUPROFILE_FREQUENCY": str(min(rate, self.HIGHEST_RATE))}
        if wall:
            settings["CPUPROFILE_REALTIME"] = "1"
        return command.preloading("libprofiler.so.0", **settings)

    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        stacks = []
        for profile in folder.glob("gperftools*"):
            # A finished profile ends with the process's mappings, the program's first.
            if program := re.search(rb" r-xp \S+ \S+ \d+ +(/.*)", profile.read_bytes()):
                text = output_of("google-pprof", "--collapsed", os.fsdecode(program[1]), profile)
                stacks += parse_folded(re.sub(r"<[0-9a-f]+>|\[inline\]", "", text))
        return stacks


class AsyncProfiler(Profiler):
    name = "async-profiler"

    def __init__(self, library: Path) -> None:
        self.library = library

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        event = "wall" if wall else "cpu"
        settings = f"start,quiet,log=stderr,event={event},interval={10**9 // rate},cstack=vm"
        return command.preloading(self.library, ASPROF_COMMAND=f"{settings},file={folder}/async-%p.collapsed")

    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        return parse_folded("".join(path.read_text(errors="replace") for path in folder.glob("async-*")))


class Perf(Profiler):
    name = "perf"

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        options = ["-q", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock", "-F", str(rate), "--call-graph", "dwarf"]
        return command.under("perf", "record", *options, "-o", folder / "perf.data", "--")

    def stacks(self, folder: Path, metric: str = "samples") -> list[Stack]:
        text = output_of("perf", "script", "-f", "-i", folder / "perf.data", "-F", "ip,sym", "--no-inline")
        samples = (re.findall(r"^\s*[0-9a-f]+ (.+)$", block, re.MULTILINE) for block in text.split("\n\n"))
        return [Stack(frames[::-1], 1) for frames in samples if frames]

    def sample_count(self, folder: Path) -> int:
        """Without unwinding them, which takes minutes."""
        return len(output_of("perf", "script", "-f", "-i", folder / "perf.data", "-F", "tid").split())


def in_process_profilers(build: Path) -> list[Profiler]:
    profilers = [Strobo(build), Gperftools()]
    if library := os.environ.get("ASYNC_PROFILER_LIB"):
        profilers.append(AsyncProfiler(Path(library).resolve(strict=True)))
    return profilers
