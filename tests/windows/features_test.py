"""The features for unmodified programs, where Windows differs from what tests/runtimes expects."""

from __future__ import annotations

from typing import Any

from tests.runtimes import features_test
from tests.runtimes.subjects import SAVED
from tests.windows.subjects import windows_path


class Files(features_test.Files):
    def expected(self, name: str) -> list[tuple[Any, ...]]:
        path, absent = (windows_path(self.folder / each) for each in (name, "absent"))
        return [("open", path), ("write", path, 7), ("fsync", path), ("read", path, 5), ("stat", absent, 2)]


class Counters(features_test.FeatureTest):
    def test_allocations_are_sampled_and_counted(self) -> None:
        for _ in self.each_way("heap", "allocations"):
            self.assert_heap(most_others=200)
            live = self.stacks_in("hoard", SAVED, "--metric", "live")
            self.assertEqual({stack.frames[-1] for stack in live}, {"hoard"})

    def test_memory_follows_the_pages_that_are_touched(self) -> None:
        for _ in self.each_way("pages", "memory"):
            counters = self.counters()
            self.assertIn(counters["resident bytes"]["last"] // (1 << 20), range(64, 120))
            self.assertEqual(set(counters), {"resident bytes", "page faults"})

    def test_power_says_that_wine_has_no_counters(self) -> None:
        for _ in self.each_way("nothing", "power"):
            self.assertIn("no Energy Meter counters", " ".join(self.info(SAVED)["notices"]))
