"""The samples for collectors, against a real `strobo serve`."""

from __future__ import annotations

import http.client
import json
import re
from collections.abc import Mapping
from contextlib import closing

from tests.docs.blocks import ROOT, Block
from tests.docs.claims import claims
from tests.docs.shell import ShellTest
from tests.library.subjects import DEADLINE_S
from tests.runtimes.languages import NODE

YAML_READER = ROOT / "node_modules/js-yaml/bin/js-yaml.js"


class Collectors(ShellTest):
    def setUp(self) -> None:
        super().setUp()
        self.compile("server.c", "server")
        self.enter("strobo run -- ./server")
        self.enter("strobo serve")
        self.usual_address = re.findall(r"default: ([\d.]+:\d+)", self.enter("strobo serve --help"))[0]

    def assert_served(self, profiles: Mapping[str, bool]) -> None:
        """Those that are turned off are not there, and the others are."""
        self.assertTrue(profiles)
        for name, enabled in profiles.items():
            path = "/debug/fgprof" if name == "fgprof" else f"/debug/pprof/{name}"
            with closing(http.client.HTTPConnection(self.address, timeout=DEADLINE_S)) as connection:
                connection.request("GET", f"{path}?seconds=0.1")
                self.assertEqual(connection.getresponse().status, 200 if enabled else 404, path)

    @claims("docs/serving.md", "go tool pprof")
    def test_pprof(self, block: Block) -> None:
        self.play(block, replacing={self.usual_address: self.address, "seconds=10": "seconds=1"},
                  says={"pprof": "Type: cpu"})

    @claims("docs/serving.md", "pyroscope.scrape ")
    def test_alloy(self, block: Block) -> None:
        brackets = re.sub(r'"[^"\n]*"|//.*|[^][{}"]', "", block.text)
        while re.search(r"\[]|{}", brackets):
            brackets = re.sub(r"\[]|{}", "", brackets)
        self.assertEqual(brackets, "")
        self.assertEqual(re.findall(r'"__address__" = "(.*?)"', block.text), [self.usual_address])
        profiles = re.findall(r"profile\.(\w+) { enabled = (\w+) }", block.text)
        self.assertEqual(len(profiles), block.text.count("profile."))
        self.assert_served({name: json.loads(enabled) for name, enabled in profiles})

    @claims("docs/serving.md", "scrape_configs:")
    def test_parca(self, block: Block) -> None:
        self.need(NODE)
        self.need(YAML_READER)
        (self.folder / "parca.yaml").write_text(block.text)
        [job] = json.loads("".join(self.lines_of(NODE, YAML_READER, "parca.yaml")))["scrape_configs"]
        self.assertEqual(job["static_configs"], [{"targets": [self.usual_address]}])
        self.assert_served({name: each["enabled"] for name, each in job["profiling_config"]["pprof_config"].items()})
