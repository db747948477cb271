"""The features for unmodified programs, under `strobo record` and through the library."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tests.library.subjects import STROBO
from tests.runtimes.subjects import PROGRAMS, SAVED, RuntimeTest
from tests.support.profilers import Command


class FeatureTest(RuntimeTest):
    def each_way(self, work: str, features: str, **variables: str) -> Iterator[None]:
        self.record(Command([PROGRAMS / "features", work], variables), "--features", features)
        yield
        self.lines_of(PROGRAMS / "features", work, features, status=0, **variables)
        yield

    def counters(self) -> dict[str, Any]:
        return {counter["name"]: counter for counter in self.report(SAVED)["counters"]}

    def assert_heap(self, most_others: int) -> None:
        allocated, live = (self.costs("total", "--metric", metric) for metric in ("allocated", "live"))
        # Over six standard deviations.
        self.assertAlmostEqual(allocated["churn"], 200e6, delta=20e6)
        self.assertAlmostEqual(allocated["hoard"], 50e6, delta=10e6)
        self.assertEqual((live["hoard"], live.get("churn")), (allocated["hoard"], None))
        self.assertEqual(self.paths_to("hoard", ["main"], "--metric", "live"), {"main hoard"})
        # The C and C++ libraries add a few of their own.
        counters = self.counters()
        self.assertIn(counters["allocations"]["last"] - 300_000, range(most_others))
        self.assertIn(counters["frees"]["last"] - 200_000, range(most_others))


class Allocations(FeatureTest):
    def check_heap(self, **variables: str) -> None:
        for _ in self.each_way("heap", "allocations", **variables):
            self.assert_heap(most_others=20)

    def test_over_glibc(self) -> None:
        self.check_heap()

    def test_over_jemalloc(self) -> None:
        self.check_heap(LD_PRELOAD="libjemalloc.so.2")
        self.assertNotIn("cannot be preloaded", self.errors)

    def test_a_runtime_reports_its_own_heap(self) -> None:
        for _ in self.each_way("heap", "allocations"):
            costs = [self.costs("total", "--metric", f"runtime-{name}")["runtime_heap"]
                     for name in ("allocated", "live")]
            self.assertEqual(costs, [3 << 20, 2 << 20])

    def test_every_feature_is_off_by_default(self) -> None:
        for work in ("heap", "files"):
            self.record(Command([PROGRAMS / "features", work]))
            report = self.report(SAVED, "--markers")
            self.assertFalse(report.get("counters") or report.get("markers"))
            self.lines_of(STROBO, "report", SAVED, "--metric", "allocated", status=2)

    def test_an_unknown_feature_is_named(self) -> None:
        self.record(Command(["true"]), "--features", "memory, alocations", status=2)
        self.assertIn("'alocations'", self.errors)


class Files(FeatureTest):
    def uses(self) -> list[tuple[Any, ...]]:
        markers = self.report(SAVED, "--markers")["markers"]
        self.assertFalse([marker for marker in markers if "use_pipe" in marker["stack"]])
        own = [marker for marker in markers if "use_file" in marker["stack"]]
        self.assertTrue(all(marker["duration_ns"] > 0 for marker in own))
        return [(marker["name"], *marker["fields"].values()) for marker in own]

    def expected(self, name: str) -> list[tuple[Any, ...]]:
        path, absent = (str(self.folder.resolve() / each) for each in (name, "absent"))
        return [("open", path), ("write", path, 7), ("fsync", path), ("read", path, 5), ("stat", absent, 2)]

    def test_fileio_marks_every_thread(self) -> None:
        for _ in self.each_way("files", "fileio"):
            self.assertEqual(self.uses(), self.expected("main.txt") + self.expected("other.txt"))

    def test_mainthreadio_marks_the_main_one(self) -> None:
        for _ in self.each_way("files", "mainthreadio"):
            self.assertEqual(self.uses(), self.expected("main.txt"))


class Gauges(FeatureTest):
    def test_memory_follows_the_pages_that_are_touched(self) -> None:
        for _ in self.each_way("pages", "memory"):
            counters = self.counters()
            self.assertIn(counters["resident bytes"]["last"] // (1 << 20), range(64, 100))
            self.assertGreaterEqual(counters["minor page faults"]["last"], (64 << 20) // 4096)

    def lay_out_powercap(self) -> str:
        zone = self.folder / "powercap/intel-rapl:0"
        zone.mkdir(parents=True, exist_ok=True)
        for name, text in {"name": "package-0", "energy_uj": "9000000", "max_energy_range_uj": "10000000"}.items():
            (zone / name).write_text(text + "\n")
        return str(zone.parent)

    def test_power_counts_on_when_the_counter_wraps(self) -> None:
        for _ in self.each_way("energy", "power", STROBO_POWERCAP=self.lay_out_powercap()):
            self.assertEqual(self.counters()["package-0 joules"]["last"], 3)
            self.lay_out_powercap()

    def test_power_says_when_it_is_absent_or_unreadable(self) -> None:
        powercap = self.lay_out_powercap()
        (self.folder / "powercap/intel-rapl:0/energy_uj").unlink()
        for folder, cause in [(str(self.folder), "no package counters"), (powercap, "cannot read energy_uj")]:
            for _ in self.each_way("nothing", "power", STROBO_POWERCAP=folder):
                self.assertIn(cause, " ".join(self.info(SAVED)["notices"]))
