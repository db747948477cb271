from __future__ import annotations

import os
import random
import signal
import socket
import struct
import subprocess
from pathlib import Path

from tests.control.subjects import (LINKED, PLAIN, READ, SAVE, SAVED, START, STATUS, STOP, STREAM, ControlTest, Process,
                                    await_true, request)
from tests.library.subjects import DEADLINE_S, STROBO
from tests.support.processes import switches_by_thread, tally
from tests.support.profilers import Command
from tests.support.running import NOBODY, finish, run

IDLE = ["strobo:control", "strobo:courier"]


def can_run(*argv: str) -> bool:
    return subprocess.run(argv, capture_output=True).returncode == 0


class Callers(ControlTest):
    def assert_idle(self, service: Process) -> None:
        self.await_streams(service.pid, 0)
        await_true(lambda: service.threads() == ["service_plain", *IDLE], "the profiler's threads to end")
        self.assertEqual(service.tell("early 1"), "0")

    def test_garbage_is_refused_at_once(self) -> None:
        service = self.run_service()
        header = b"\x89SC\x01"
        for sent, message in (
            (b"GET / HTTP/1.1\r\n", "not a request"),
            (request(STATUS, version=2), "speaks version 1"),
            (header + struct.pack("<II", 4097, 0), "too large"),
            (header + struct.pack("<II", 3, 0xffffffff), "too large"),
            (header + struct.pack("<II", 3, 0) + b"\xff\xff\xff", "not a request"),
        ):
            caller = self.caller(service.pid)
            caller.socket.sendall(sent)
            self.assertIn(message, caller.reply()[1])
            self.assertTrue(caller.is_dismissed())
        caller = self.caller(service.pid)
        self.assertIn("does not know that request", caller.call(99)[1])
        self.assertIn("has no stream", caller.call(READ)[1])
        generator = random.Random(1)
        for _ in range(300):
            body = bytes([generator.choice([STATUS, STREAM, READ, SAVE, 12])])
            body += generator.randbytes(generator.randrange(20))
            other = self.caller(service.pid)
            other.socket.sendall(header + struct.pack("<II", len(body) + 2, 0) + bytes([1, len(body)]) + body)
            other.close()
        self.assert_idle(service)

    def test_a_request_may_come_in_pieces_or_with_the_next(self) -> None:
        caller = self.caller(self.run_service().pid)
        for byte in request(STATUS):
            caller.socket.sendall(bytes([byte]))
        caller.socket.sendall(request(START) + request(STOP))
        self.assertEqual([caller.reply()[0] for _ in range(3)], [0, 0, 0])

    def test_silent_callers_keep_nobody_out(self) -> None:
        service = self.run_service()
        streaming = self.caller(service.pid)
        streaming.call(STREAM)
        for _ in range(100):
            self.caller(service.pid).socket.send(b"\x89S")
        self.assertEqual(self.status(service.pid)["streams"], 1)
        self.assertEqual(streaming.call(READ)[0], 0)

    def test_descriptors_that_a_caller_sends_are_not_kept(self) -> None:
        service = self.run_service()
        caller = self.caller(service.pid)
        caller.call(STATUS)
        before = tally(service.pid).own_descriptors
        socket.send_fds(caller.socket, [request(STATUS)], [0] * 50)
        caller.reply()
        self.assertEqual(tally(service.pid).own_descriptors, before)

    def test_the_stream_of_a_caller_that_vanishes_stops(self) -> None:
        service = self.run_service()
        recorder = self.launch(STROBO, "record", "--pid", str(service.pid), "-o", SAVED)
        self.await_streams(service.pid, 1)
        recorder.process.kill()
        self.assert_idle(service)

    def test_the_stream_of_a_caller_that_stalls_stops_until_it_is_back(self) -> None:
        service, recorded = self.run_service(), self.run_service()
        recorder = self.launch(STROBO, "record", "--pid", str(recorded.pid), "-o", SAVED)
        await_true(lambda: (self.folder / SAVED).exists() and recorded.tell("early 20") and self.cpu_ms("early_work"))
        recorder.process.send_signal(signal.SIGSTOP)
        callers = [self.caller(service.pid) for _ in range(5)]
        self.assertEqual([caller.call(STREAM)[1] for caller in callers],
                         [""] * 4 + ["Four callers are streaming, which is the most."])
        callers[0].socket.sendall(request(READ) * 2000)
        self.assertEqual(service.tell("early 100"), "0")
        self.assert_idle(service)

        self.await_streams(recorded.pid, 0)
        recorder.process.send_signal(signal.SIGCONT)
        self.await_streams(recorded.pid, 1)
        recorded.tell("late 100")
        recorder.process.terminate()
        self.assertIn("this reader stalled", finish(recorder.process, DEADLINE_S).err)
        self.assert_cpu("late_work", 100)

    def test_the_program_ends_beside_a_stalled_caller(self) -> None:
        service = self.run_service()
        caller = self.caller(service.pid)
        caller.call(STREAM)
        caller.socket.sendall(request(STATUS) * 2000)
        self.assertEqual(finish(service.process, DEADLINE_S).status, 0)

    def test_cycles_leave_nothing_behind(self) -> None:
        service = self.run_service()
        caller = self.caller(service.pid)
        tallies = []
        for _ in range(2):
            self.assertEqual({caller.call(action)[0] for _ in range(30) for action in (START, SAVE, STOP)}, {0})
            await_true(lambda: service.threads() == ["service_plain", *IDLE])
            tallies.append(tally(service.pid))
        self.assertEqual(*((each.own_descriptors, each.descriptors, each.threads, each.timers) for each in tallies))

    def test_another_user_is_refused(self) -> None:
        self.need(os.geteuid() == 0, "root, to change its user")
        strobo = self.share_product()
        service = self.run_service()

        def as_nobody(*words: str) -> str:
            outcome = run(Command([strobo, *words], self.variables), self.folder, DEADLINE_S, user=NOBODY, group=NOBODY)
            self.assertEqual(outcome.status, 1)
            return outcome.err

        self.assertIn("Permission denied", as_nobody("ctl", str(service.pid), "start"))
        self.sockets.chmod(0o777)
        self.assertIn("only its own user and root", as_nobody("ctl", str(service.pid), "start"))
        self.socket_of(service.pid).chmod(0o777)
        self.assertIn("Only this program's user and root", as_nobody("ctl", str(service.pid), "start"))
        self.assertEqual(self.status(service.pid)["state"], "idle")

        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        theirs = self.start(*drop, strobo, "run", "--", self.folder / "tests/control/service_plain")
        self.assertEqual(self.status(theirs.pid)["user"], "nobody")


class TheProgram(ControlTest):
    def both(self, *ring: str) -> list[Process]:
        return [self.run_service(*ring), self.start(LINKED, STROBO_CONTROL="ring" if ring else "idle")]

    def test_idle_it_has_no_timer_and_nothing_wakes(self) -> None:
        def sleeps_for_good(task: Path) -> bool:
            """The timeout is the third argument of ppoll, and the fourth of futex."""
            call = (task / "syscall").read_text().split()
            return (call[0] == "271" and call[3] == "0x0") or (call[0] == "202" and call[4] == "0x0")

        for service in self.both():
            for action in ("start", "stop"):
                self.strobo("ctl", service.pid, action)
            await_true(lambda: service.threads()[1:] == IDLE)
            own = [task for task in Path(f"/proc/{service.pid}/task").iterdir() if task.name != str(service.pid)]
            await_true(lambda: all(map(sleeps_for_good, own)))
            before = switches_by_thread(service.pid, "strobo")
            service.tell("early 300")
            self.assertEqual(switches_by_thread(service.pid, "strobo"), before)
            self.assertEqual(tally(service.pid).timers, 0)

    def test_its_descriptors_are_its_own(self) -> None:
        for service in self.both():
            self.caller(service.pid).call(STREAM)
            self.assertEqual([service.tell("open"), service.tell("close_all")], ["3", "0"])
            self.assertEqual(self.status(service.pid)["streams"], 1)

    def test_it_ends_with_its_last_thread(self) -> None:
        for service in (*self.both(), *self.both("--ring", "1MB")):
            service.send("leave")
            self.assertEqual(service.line(), "the last thread ends")
            self.assertEqual(service.process.wait(DEADLINE_S), 0)

    def test_a_signal_that_it_blocks_stays_pending(self) -> None:
        for service in self.both():
            self.assertEqual(service.tell("sigterm"), "blocked")
            service.process.send_signal(signal.SIGTERM)
            self.assertEqual(service.line(), "0")
            self.strobo("ctl", service.pid, "start")
            self.assertEqual(service.tell("early 1"), "0")

    def test_it_can_enter_a_user_namespace(self) -> None:
        self.need(can_run("unshare", "--user", "true"), "user namespaces")
        self.assertEqual(self.run_service("--ring", "1MB").tell("unshare"), "0")

    def test_it_can_keep_its_capabilities_as_another_user(self) -> None:
        self.need(can_run("setpriv", "--securebits=+no_setuid_fixup", "true"), "the right to set secure bits")
        service = self.run_service()
        self.assertEqual(service.tell(f"become {NOBODY}"), "0")
        self.assertEqual(self.status(service.pid)["state"], "idle")

    def test_its_malloc_gains_at_most_one_arena(self) -> None:
        service = self.run_service("--ring", "1MB")
        self.strobo("ctl", service.pid, "save", "-o", SAVED)
        self.strobo("record", "--pid", service.pid, "--duration", "200ms", "-o", SAVED)
        self.assertIn(service.tell("arenas"), ("1", "2"), "only pthread_create may call malloc")

    def test_a_stopped_one_does_not_hang_the_list(self) -> None:
        stopped, other = self.run_service(), self.run_service()
        stopped.process.send_signal(signal.SIGSTOP)
        await_true(lambda: ") T " in Path(f"/proc/{stopped.pid}/stat").read_text())
        self.assertRegex(self.strobo("ps").out, rf"{stopped.pid} .*does not answer.*\n *{other.pid} .*idle")


class Sidecar(ControlTest):
    """Each side has its own pids, mounts and network, and a root that cannot be written."""

    def container(self, mounts: str, *argv: str | Path, network: bool = True) -> list[str | Path]:
        script = f"""set -e; mount --bind sockets sockets; {mounts}
            for place in / $(findmnt -no TARGET -T .); do mount -o remount,bind,ro "$place"; done
            cd "$PWD"; if touch written /tmp/written 2>/dev/null; then exit 99; fi; exec "$@" """
        return ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
                *(["--net"] if network else []), "sh", "-c", script, "sh", *argv]

    def setUp(self) -> None:
        super().setUp()
        self.need(can_run("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "true"),
                  "namespaces")
        for name in ("sockets", "app", "out"):
            (self.folder / name).mkdir()
        self.app = self.start_app()

    def start_app(self) -> Process:
        """Its executable is in no other container."""
        own = f"mount -t tmpfs none app; cp '{PLAIN}' app/service"
        return self.start(*self.container(own, STROBO, "run", "--ring", "1MB", "--", self.folder / "app/service"))

    def in_sidecar(self, *words: str, status: int = 0) -> str:
        mounts = "mount -o remount,bind,ro sockets; mount --bind out out"
        outcome = run(Command(self.container(mounts, STROBO, *words), self.variables), self.folder, DEADLINE_S)
        self.assertEqual(outcome.status, status, outcome.err)
        return outcome.out + outcome.err

    def test_ctl_and_record_get_names(self) -> None:
        self.assertRegex(self.in_sidecar("ps"), r"\n +1 +root +sampling")
        self.app.tell("early 200")
        self.assertIn("burn", self.in_sidecar("ctl", "1", "save", "-o", f"out/{SAVED}"))
        self.assert_cpu("early_work", 200, f"out/{SAVED}")
        self.app.tell("spin hot")
        self.in_sidecar("record", "--pid", "1", "--duration", "300ms", "-o", f"out/{SAVED}")
        self.assertGreater(self.cpu_ms("hot_spin", f"out/{SAVED}"), 0)

    def test_serve_gets_names(self) -> None:
        self.app.tell("spin hot")
        read_only = "mount -o remount,bind,ro sockets"
        server = self.launch(*self.container(read_only, STROBO, "serve", "--listen", "0", network=False))
        url = server.line().partition("/?")[0] + "/debug/pprof/profile?seconds=1"
        top = self.lines_of("go", "tool", "pprof", "-top", url, PPROF_TMPDIR=str(self.folder / "out"))
        self.assertIn("hot_spin", "".join(top))

    def test_two_containers_with_the_same_pid(self) -> None:
        self.start_app()
        ids = self.in_sidecar("ctl", "1", "status", status=1).strip().partition("give one of ")[2].split(", ")
        self.assertEqual(len(ids), 2)
        self.in_sidecar("ctl", ids[0], "pause")
        self.assertEqual([self.status(pid)["state"] for pid in self.listed()].count("paused"), 1)
