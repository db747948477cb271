from __future__ import annotations

import http.client
import json
import os
import re
import signal
import socket
import sys
from urllib.parse import parse_qs, urlsplit

from tests.control.subjects import ControlTest, await_true
from tests.library.subjects import DEADLINE_S, STROBO
from tests.support.profilers import Command
from tests.support.running import NOBODY, finish, run

TOKEN = "0123456789abcdef-token"


class ServeTest(ControlTest):
    def serve(self, *words: str) -> None:
        self.server = self.launch(STROBO, "serve", *words, *([] if "--listen" in words else ["--listen", "0"]))
        url = urlsplit(self.server.line())
        self.port, self.token = url.port or 0, parse_qs(url.query)["token"][0]
        self.origin = f"http://127.0.0.1:{self.port}"

    def ask(self, method: str, path: str, **headers: str) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE_S)
        self.addCleanup(connection.close)
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")

    def pprof(self, path: str, *options: str, status: int = 0) -> str:
        lines = self.lines_of("go", "tool", "pprof", *options, self.origin + path, status=status,
                              PPROF_TMPDIR=str(self.folder))
        return "\n".join(lines)


class Collectors(ServeTest):
    def types_in(self, path: str) -> list[str]:
        return re.findall(r"PeriodType: (\w+).*Samples:\n([^\n]*)", self.pprof(path, "-raw"), re.S)[0]  # type: ignore

    def test_pprof_gets_cpu_and_wall_time_beside_a_flight_recorder(self) -> None:
        service = self.run_service("--ring", "1MB")
        service.tell("spin hot")
        self.serve()
        cpu = self.pprof("/debug/pprof/profile?seconds=1", "-top", "-cum")
        self.assertRegex(cpu, r"Type: cpu(?s:.*) (100|9\d\.\d+)% +hot_spin")
        self.assertNotIn(" main", cpu)
        wall = self.pprof("/debug/pprof/wall", "-seconds=1", "-top", "-cum")
        self.assertRegex(wall, r"Type: wall(?s:.*) [45]\d(\.\d+)?% +main")
        self.assertEqual(self.types_in("/debug/pprof/profile?seconds=0.1"),
                         ("cpu", "samples/count cpu/nanoseconds[dflt]"))
        self.assertEqual(self.types_in("/debug/fgprof?seconds=0.1"), ("wall", "wall/nanoseconds[dflt]"))
        self.assertEqual([self.status(service.pid)[key] for key in ("state", "streams")], ["sampling", 0])

    def mib(self, path: str) -> float:
        found = re.search(r"([\d.]+)MB +\S+% +allocate$", self.pprof(path, "-top", "-unit=MB"), re.M)
        return float(found[1]) if found else 0

    def test_allocations_add_up_between_scrapes(self) -> None:
        service = self.run_service()
        self.serve(str(service.pid))
        self.assertEqual(self.types_in("/debug/pprof/allocs"), ("space", "alloc_space/bytes[dflt] inuse_space/bytes"))
        for total in (20, 40):
            service.tell("allocate 20")
            await_true(lambda: self.mib("/debug/pprof/allocs") == total and self.mib("/debug/pprof/heap") == total / 2)
        self.assertEqual(self.mib("/debug/pprof/allocs?seconds=0.1"), 0)
        self.server.process.terminate()
        self.assertEqual(finish(self.server.process, DEADLINE_S).status, 0)
        self.await_streams(service.pid, 0)

    def test_a_process_that_has_ended_has_nothing_in_use(self) -> None:
        service = self.run_service()
        worker = int(service.tell("worker"))
        self.serve(str(service.pid))
        self.mib("/debug/pprof/heap")
        self.await_streams(worker, 1)
        os.kill(worker, signal.SIGUSR1)
        await_true(lambda: self.mib("/debug/pprof/allocs") == 4 and self.mib("/debug/pprof/heap") == 2)
        os.kill(worker, signal.SIGKILL)
        await_true(lambda: self.mib("/debug/pprof/heap") == 0)
        self.assertEqual(self.mib("/debug/pprof/allocs"), 4)
        await_true(lambda: f"Process {worker} was killed" in self.pprof("/debug/pprof/heap", "-comments"))

    def test_errors_reach_the_user(self) -> None:
        self.serve()
        self.pprof("/debug/pprof/profile?seconds=1", "-top", status=1)
        self.assertIn("strobo run", self.errors)
        pids = [self.run_service().pid for _ in range(2)]
        self.assertIn(f"pid=: {pids[0]}, {pids[1]}", self.ask("GET", "/debug/pprof/profile")[1])
        self.assertEqual(self.ask("GET", f"/debug/pprof/profile?pid={pids[1]}&seconds=0.1")[0], 200)
        for query in ("seconds=0", "seconds=nan", "seconds=1x", "hz=1e9"):
            self.assertEqual(self.ask("GET", f"/debug/pprof/profile?pid={pids[0]}&{query}")[0], 400)
        self.assertEqual(self.ask("GET", "/debug/pprof/goroutine")[0], 404)
        self.assertIn("cannot listen on port", self.strobo("serve", "--listen", self.port, status=1).err)

    def test_a_scraper_that_hangs_up_ends_its_stream(self) -> None:
        service = self.run_service()
        self.serve()
        with socket.create_connection(("127.0.0.1", self.port)) as scraper:
            scraper.sendall(b"GET /debug/pprof/profile?seconds=3600 HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.await_streams(service.pid, 1)
        self.await_streams(service.pid, 0)


class Access(ServeTest):
    def test_the_page_needs_its_token_host_and_origin(self) -> None:
        service = self.run_service()
        self.serve()
        bearer = f"Bearer {self.token}"
        for path in ("/", "/api/programs", "/api/live", "/view", "/download", "/debug/../api/live"):
            self.assertIn(self.ask("GET", path)[0], (401, 404) if ".." in path else (401,))
            self.assertEqual(self.ask("GET", f"{path}?token={self.token}", Host="rebound.example")[0], 403)
        for expected, headers in (
            (401, {"Origin": self.origin}),
            (401, {"Origin": self.origin, "Authorization": bearer[:-1]}),
            (403, {"Authorization": bearer}),
            (403, {"Authorization": bearer, "Origin": "http://other.example"}),
            (403, {"Authorization": bearer, "Origin": "null"}),
            (403, {"Authorization": bearer, "Origin": "http://127.0.0.1:1"}),
            (403, {"Authorization": bearer, "Origin": "http://127.0.0.1.example", "Host": "127.0.0.1.example"}),
        ):
            self.assertEqual(self.ask("POST", "/api/start", **headers)[0], expected, headers)
        self.assertEqual(self.status(service.pid)["streams"], 0)
        self.assertEqual(self.ask("POST", "/api/start", Authorization=bearer, Origin=self.origin)[0], 200)
        self.assertIn("in progress", self.ask("POST", "/api/start", Authorization=bearer, Origin=self.origin)[1])
        self.assertEqual(json.loads(self.ask("GET", "/api/live", Authorization=bearer)[1])["state"], "running")

    def test_a_scrape_with_no_token_is_only_for_its_user_and_no_page(self) -> None:
        self.serve()
        self.assertEqual(self.ask("GET", "/debug/pprof/")[0], 200)
        self.assertEqual(self.ask("GET", "/debug/pprof/", Sec_Fetch_Site="cross-site")[0], 401)
        self.assertEqual(self.ask("GET", "/debug/pprof/", Host="rebound.example")[0], 403)

    def test_another_user_needs_the_token(self) -> None:
        self.need(os.geteuid() == 0, "root, to change its user")
        self.serve()
        script = (f"import http.client, os, sys, encodings.idna; os.setuid({NOBODY}); "
                  "c = http.client.HTTPConnection('127.0.0.1', "
                  f"{self.port}); c.request('GET', sys.argv[1]); print(c.getresponse().status)")
        for path, expected in (("/debug/pprof/", "401\n"), (f"/debug/pprof/?token={self.token}", "200\n")):
            self.assertEqual(run(Command([sys.executable, "-c", script, path]), self.folder, DEADLINE_S).out, expected)

    def test_beyond_loopback_takes_a_flag_and_a_token(self) -> None:
        (self.folder / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
        (self.folder / "short").write_text("secret\n")
        for words in ("", "--allow-remote", "--token-file token"):
            self.assertIn("needs both", self.strobo("serve", "--listen", "0.0.0.0:0", *words.split(), status=2).err)
        self.assertIn("16 to 1,024", self.strobo("serve", "--token-file", "short", status=2).err)
        self.assertIn("not an address", self.strobo("serve", "--listen", "http://localhost:1", status=2).err)
        self.serve("--listen", "0.0.0.0:0", "--allow-remote", "--token-file", "token")
        self.assertEqual(self.ask("GET", "/debug/pprof/")[0], 401)
        self.assertEqual(self.ask("GET", "/debug/pprof/", Authorization=f"Bearer {TOKEN}", Host="pod.example")[0], 200)
