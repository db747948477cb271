"""The recordings beside this file stand for those that users have kept. Never change one: add another.

version1.strobo is a real recording, and real_recording_test.cpp has its values. The others were written record by
record from docs/format.md, in raw blocks and with round numbers.
"""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.library.subjects import STROBO, HostTest
from tests.support.profilers import output_of

FOLDER = Path(__file__).parent
SOURCES = FOLDER.parents[1] / "src"
FIXTURES = sorted(FOLDER.glob("version*.strobo"))
SAMPLES, TRACE = str(FOLDER / "version1_samples.strobo"), str(FOLDER / "version1_trace.strobo")
MS = 1_000_000


def version_of(path: Path) -> int:
    return int.from_bytes(path.read_bytes()[8:12], "little")


def varint(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * varint(stream)


def items(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Chunks and records are both a number, a length and bytes."""
    stream = io.BytesIO(content)
    while stream.tell() < len(content):
        yield varint(stream), stream.read(varint(stream))


def kinds_in_raw_blocks(path: Path) -> set[int]:
    stream, kinds = io.BytesIO(path.read_bytes()[12:]), set()
    while header := stream.read(24):
        codec, size = struct.unpack_from("<4xB3xI", header)
        content = stream.read(size)
        if codec == 0:
            kinds |= {kind for _, chunk in items(content) for kind, _ in items(chunk)}
    return kinds


def declared_kinds() -> set[int]:
    """Apart from those that stand only inside other records."""
    outer = (SOURCES / "format/records.h").read_text().partition("enum class RecordKind")[2].partition("};")[0]
    inner = {"Label", "Tag", "OpenSpan", "Field"}  # test_scopes and test_markers have them.
    numbers = [number for name, number in re.findall(r"k(\w+) = (\d+)", outer) if name not in inner]
    return set(map(int, numbers + re.findall(r"kKind\{(\d+)\}", (SOURCES / "profile/name_records.h").read_text())))


def rows(table: Any, *keys: str) -> list[tuple[Any, ...]]:
    return [tuple(row[key] for key in keys) for row in table]


def folded(path: str, *options: str) -> dict[str, int]:
    lines = output_of(STROBO, "export", path, "--format", "folded", *options).splitlines()
    return {stack: int(weight) for stack, _, weight in (line.rpartition(" ") for line in lines)}


class Fixtures(HostTest):
    maxDiff = None

    def test_each_version_so_far_has_one(self) -> None:
        self.lines_of(STROBO, "merge", SAMPLES, "-o", "new")
        self.assertEqual({version_of(path) for path in FIXTURES}, set(range(1, version_of(self.folder / "new") + 1)))

    def test_each_kind_of_record_is_in_one(self) -> None:
        self.assertEqual({kind for path in FIXTURES for kind in kinds_in_raw_blocks(path)}, declared_kinds())

    def test_each_opens_whole(self) -> None:
        for path in FIXTURES:
            state = rows([self.info(str(path))["file"]], "finished", "cut", "damaged_blocks", "damaged_records")
            self.assertEqual(state, [(True, False, 0, 0)], path)

    def test_stacks(self) -> None:
        self.assertEqual(folded(SAMPLES, "--metric", "wall"), {
            "app;main;work;mix": 2000,
            "app;main;paint: menu;draw": 3000,
            "app;main;update": 4000,
            "app;main;compiled": 5000,
            "app;main;[blocked: futex]": 6000,
            "app;main;[runnable]": 1000,
            "app;[unknown code]": 9000,  # After its module's end.
            "worker;[cut stack];draw": 7000,
            "worker;main;[omitted frames];draw": 8000,
            "child;main;draw": 10000,  # Without the sample before its horizon.
        })

    def test_lines_of_native_script_and_generated_code(self) -> None:
        for function, place in (("mix", ("/src/app.c", 50)), ("update", ("game.lua", 4)), ("compiled", ("app.js", 8))):
            self.assertEqual(rows(self.report(SAMPLES, "--lines", function)["source"][0]["lines"], "file", "line"),
                             [place])

    def test_session_and_health(self) -> None:
        info = self.info(SAMPLES)
        expected = {
            "command": ["app", "a b"], "mode": "wall", "source": "perf", "by_library": True, "rate_asked_hz": 1000,
            "features": ["stacks", "script", "tracks", "tasks", "allocations"], "unix_time_ns": 1_700_000_000 * 10**9,
            "duration_ns": 40 * MS, "command_cpu_ns": 50 * MS, "discovered_threads": 1, "notices": ["A notice."],
            "dropped": {"buffer_full": 1, "backed_off": 2, "busy": 3}, "dropped_markers": 7, "dropped_scopes": 8,
            "cost": {"handler_ns": 4000, "helper_cpu_ns": 5000, "startup_ns": 6000, "collector_cpu_ns": 9000},
        }
        self.assertEqual({key: info[key] for key in expected}, expected)
        report = self.report(SAMPLES)
        self.assertCountEqual(rows(report["processes"], "pid", "parent_pid"), [(100, 99), (200, 100)])
        self.assertCountEqual(rows(report["threads"], "name", "tid"), [("app", 100), ("worker", 101), ("child", 200)])

    def test_scopes(self) -> None:
        for choice in (("--tag", "tenant=blue"), ("--state", "gc"), ("--span", "frame")):
            self.assertEqual(folded(SAMPLES, *choice), {"app;main;paint: menu;draw": 3000})
        report = self.report(SAMPLES)
        categories = {each["name"]: each.get("category") for each in report["functions"]}
        self.assertEqual(categories["paint: menu"], "graphics")
        self.assertEqual(rows(report["responsiveness"], "thread", "max_ns"), [("app", 3 * MS)])

    def test_markers(self) -> None:
        report = self.report(SAMPLES, "--markers")
        markers = rows(report["markers"], "name", "kind", "time_ns", "duration_ns", "thread", "track", "number")
        self.assertEqual(markers, [
            ("saved", "instant", 1 * MS, 0, "app", "", 0),
            ("frame", "frame", 2 * MS, 3 * MS, "app", "", 7),
            ("job", "task_post", 6 * MS, 0, "app", "", 9),
            ("job", "task_run", 8 * MS, 2 * MS, "worker", "", 9),
            ("load", "span", 9 * MS, 5 * MS, "app", "", 0),
            ("pass", "span", 12 * MS, 4 * MS, "", "GPU", 0),
            ("shifted", "instant", 35 * MS, 0, "child", "", 0),  # Its process's clock is 20 ms behind.
        ])
        fields = {"slot": -7, "ratio": 0.25, "path": "a.sav", "synced": True, "took": 3 * MS, "size": 2048}
        self.assertEqual(rows(report["markers"][:1], "category", "fields", "stack"), [("io", fields, ["main", "draw"])])
        self.assertEqual(rows(report["tasks"], "wait_max_ns", "posted_by", "run_by"), [(2 * MS, ["app"], ["worker"])])

    def test_counters(self) -> None:
        counters = self.report(SAMPLES)["counters"]
        self.assertEqual(rows(counters, "name", "count", "min", "max", "last"), [("queue", 3, -2, 3, 1.5)])

    def test_allocations(self) -> None:
        self.assertEqual(folded(SAMPLES, "--metric", "allocated"), {"app;main;allocate": 1200})
        self.assertEqual(folded(SAMPLES, "--metric", "live"), {"app;main;allocate": 200})
        self.assertEqual(folded(SAMPLES, "--metric", "runtime-live"), {"app;main;update": 30})

    def test_trace(self) -> None:
        self.assertEqual(folded(TRACE, "--metric", "cpu"),
                         {"app;main": 4000, "app;main;work": 5000, "app;main;update": 6000})
        self.assertEqual(self.report(TRACE, "--metric", "wall")["total"], 19 * MS)
        self.assertEqual(folded(TRACE, "--metric", "calls"), {"app;main;work": 2})  # `update` only went on.
        self.assertEqual(self.info(TRACE)["trace"],
                         {"clock": "dual", "calls": 2, "dropped_events": 11, "overflowed": True, "event_ns": 25})
