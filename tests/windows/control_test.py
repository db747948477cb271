"""Control over a named pipe."""

from __future__ import annotations

import gzip
import json
import re
import time
import urllib.request
from typing import Any

from tests.library.subjects import DEADLINE_S, STROBO
from tests.runtimes.subjects import SAVED
from tests.support.profilers import Command
from tests.support.running import finish, started
from tests.windows.subjects import SUBJECT, WindowsTest

FOLDER = ("--dir", "control")
TOKEN = "sixteen-letters-or-more"


class Control(WindowsTest):
    def run_listening(self, *options: str) -> Command:
        return Command([STROBO, "run", *FOLDER, *options, "--", SUBJECT, "serve"])

    def programs(self) -> Any:
        return json.loads("".join(self.lines_of(STROBO, "ps", *FOLDER, "--json")))["programs"]

    def control(self, pid: str, *words: str, status: int = 0) -> None:
        self.lines_of(STROBO, "ctl", *FOLDER, pid, *words, status=status)

    def save_once_it_has(self, pid: str, samples: int) -> None:
        deadline = time.monotonic() + DEADLINE_S
        while True:
            self.control(pid, "save", "-o", SAVED)
            if self.info(SAVED)["samples"] >= samples:
                return
            self.assertLess(time.monotonic(), deadline)

    def test_a_program_is_listed_started_saved_and_stopped(self) -> None:
        with self.serving(self.run_listening()) as (process, pid):
            self.assertEqual([(str(each["pid"]), each["state"]) for each in self.programs()], [(pid, "idle")])
            self.control(pid, "start")
            self.control(pid, "start", status=1)
            self.assertIn("in progress", self.errors)
            self.save_once_it_has(pid, 50)
            self.assertEqual(self.paths_to("ten", ["wmain"]), {"wmain ten"})
            self.control(pid, "stop")
            self.terminate(pid)
            self.assertEqual(finish(process, DEADLINE_S).status, 77)
        self.assertEqual((self.programs(), list((self.folder / "control").iterdir())), ([], []))

    def test_a_flight_recorder_has_what_came_before_the_caller(self) -> None:
        with self.serving(self.run_listening("--ring", "1MB")) as (_, pid):
            self.control(pid, "save", "-o", SAVED)
        self.assertIn("plain_work", self.costs("total"))

    def test_the_library_listens_and_streams_to_record_top_and_serve(self) -> None:
        variables = {"STROBO_CONTROL": "1", "STROBO_CONTROL_DIR": "control"}
        with self.serving(Command([SUBJECT, "serve", "strobo.dll"], variables)) as (_, pid):
            self.lines_of(STROBO, "record", *FOLDER, "--pid", pid, "--duration", "1s", "-o", SAVED)
            self.assertIn("ten", self.costs("total"))
            self.assertIn("ten", "\n".join(self.lines_of(STROBO, "top", *FOLDER, pid, "--count", "2")))

            # Wine does not say whose a connection is, so this needs the token.
            (self.folder / "token").write_text(TOKEN)
            serve = Command([STROBO, "serve", *FOLDER, "--listen", "127.0.0.1:0", "--token-file", "token"])
            with started(serve, self.folder) as server:
                assert server.stdout is not None
                address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())
                assert address is not None
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                route = f"/debug/pprof/profile?seconds=1&token={TOKEN}"
                with opener.open(address[0] + route, timeout=DEADLINE_S) as answer:
                    self.assertIn(b"wmain", gzip.decompress(answer.read()))
