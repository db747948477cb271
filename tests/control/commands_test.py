from __future__ import annotations

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from tests.control.subjects import LINKED, PLAIN, SAVED, TRACED, ControlTest, await_true
from tests.library.subjects import DEADLINE_S, STROBO
from tests.support.profilers import output_of
from tests.support.running import finish


class OptingIn(ControlTest):
    def test_run_becomes_the_command(self) -> None:
        service = self.run_service()
        self.assertEqual(Path(f"/proc/{service.pid}/exe").resolve(), PLAIN)
        self.assertRegex(self.strobo("ps").out, rf"{service.pid} +\w+ +idle +0 +\S*service_plain")
        self.assertEqual(finish(service.process, DEADLINE_S).err, "")
        self.assertEqual(list(self.sockets.iterdir()), [])
        self.strobo("run", "--", "sh", "-c", "exit 7", status=7)

    def test_a_variable(self) -> None:
        for value, state in ((" On\r", "idle"), ("ring", "sampling")):
            self.assertEqual(self.status(self.start(LINKED, STROBO_CONTROL=value).pid)["state"], state)
        self.assertNotIn(self.start(LINKED, STROBO_CONTROL="0").pid, self.listed())
        self.assertIn("is not idle, ring or off",
                      finish(self.start(LINKED, STROBO_CONTROL="x").process, DEADLINE_S).err)

    def test_one_call_and_its_undoing(self) -> None:
        service = self.start(LINKED)
        self.assertEqual(self.listed(), [])
        self.assertIn("No such file or directory", service.tell(f"listen {self.folder}/absent/inner"))
        self.assertEqual(service.tell("listen ring"), "0")
        self.assertIn("listening already", service.tell("listen"))
        service.tell("early 200")
        self.strobo("ctl", service.pid, "save", "-o", SAVED)
        self.assert_cpu("early_work", 200)
        service.tell("close")
        self.assertEqual(list(self.sockets.iterdir()), [])
        await_true(lambda: service.threads() == ["service_linked"])

    def test_children_listen_unless_told_not_to(self) -> None:
        for how, count in (("alone", 1), ("ring", 2)):
            service = self.start(LINKED)
            service.tell(f"listen {how}")
            worker = int(service.tell("worker"))
            os.kill(worker, signal.SIGUSR1)
            self.assertEqual(service.line(), "worked")
            await_true(lambda: len({service.pid, worker} & set(self.listed())) == count)
        self.assertEqual(self.status(worker)["state"], "sampling")

    def test_a_process_that_has_not_is_told_how(self) -> None:
        pid = self.start(PLAIN).pid
        for words in (["ctl", str(pid), "status"], ["top", str(pid)], ["record", "--pid", str(pid)]):
            self.assertRegex(self.strobo(*words, status=1).err, "has not opted in.*strobo run.*STROBO_CONTROL=1")
        self.assertEqual(self.files(), [])

    def test_a_folder_too_deep_for_a_sockets_address(self) -> None:
        self.variables["STROBO_CONTROL_DIR"] = str(self.folder / ("deep " * 30))
        self.assertEqual(self.status(self.run_service().pid)["state"], "idle")

    def test_sockets_of_the_killed_are_swept(self) -> None:
        killed = self.run_service()
        killed.process.kill()
        killed.process.wait()
        self.assertEqual(self.listed(), [])
        pid = self.run_service().pid
        self.assertEqual(list(self.sockets.iterdir()), [self.socket_of(pid)])

    def test_wrong_arguments(self) -> None:
        for words, cause in (
            ("run --rate 100 -- true", "--rate needs --ring"),
            ("run --ring 1k -- true", "from 256KB"),
            ("run --ring 1MB --features x -- true", "--features"),
            ("ctl redis status", "not a process's id"),
            ("ctl 1 begin", "features, status"),
            ("ctl 1 stop --last 1s", "only for save"),
            ("ctl 1 start --clock dual", "needs --mode trace"),
            ("record --pid 1 -- true", "cannot go with --pid"),
            ("record --every 1s -- true", "needs a folder"),
            ("record --keep 1MB -- true", "needs --every"),
        ):
            self.assertIn(cause, self.strobo(*words.split(), status=2).err)
        self.assertIn("--dir", self.strobo("run", "--dir", "absent/inner", "--", "true", status=1).err)


class Ctl(ControlTest):
    def test_a_whole_round(self) -> None:
        service = self.run_service()
        self.assertIn("No profile has been started", self.strobo("ctl", service.pid, "save", status=1).err)
        self.strobo("ctl", service.pid, "start", "--mode", "cpu", "--interval", "500us", "--buffer", "1MB", "--threads",
                    "main", "--features", "memory")
        service.tell("spin other")
        self.assertIn("in progress", self.strobo("ctl", service.pid, "start", "--rate", "10", status=1).err)
        profile = self.status(service.pid)["profile"]
        self.assertEqual([profile[key] for key in ("mode", "interval_ns", "buffer_bytes", "threads")],
                         ["cpu", 500_000, 1 << 20, ["main"]])
        self.assertIn("memory", profile["features"])
        service.tell("early 200")
        self.strobo("ctl", service.pid, "pause")
        self.assertRegex(self.strobo("ctl", service.pid, "status").out, "State +paused")
        service.tell("late 200")
        self.strobo("ctl", service.pid, "resume")
        service.tell("early 100")
        self.strobo("ctl", service.pid, "stop")
        self.assertIn("not running", self.strobo("ctl", service.pid, "stop", status=1).err)
        self.assertIn("burn", self.strobo("ctl", service.pid, "save", "-o", SAVED).err)
        self.assert_cpu("early_work", 300)
        self.assertEqual(self.cpu_ms("late_work") + self.cpu_ms("hot_spin"), 0)
        self.assertEqual({stack.frames[1] for stack in self.stacks_in("early_work", SAVED)}, {"_start"})

    def test_the_last_of_a_flight_recorder(self) -> None:
        service = self.run_service("--ring", "1MB", "--rate", "500")
        service.tell("early 100")
        service.tell("late 1200")
        self.strobo("ctl", service.pid, "save", "--last", "1s", "-o", SAVED)
        self.assertAlmostEqual(self.info(SAVED)["duration_ns"], 1e9, delta=2e8)
        self.assertEqual(self.cpu_ms("early_work"), 0)
        self.assertEqual(self.status(service.pid)["state"], "sampling")

    def test_features_are_this_programs(self) -> None:
        def features(pid: int) -> dict[str, list[str]]:
            return dict(json.loads(self.strobo("ctl", pid, "features", "--json").out))

        service = self.start(LINKED, STROBO_CONTROL="1")
        self.assertEqual(service.tell("feature queries"), "0")
        self.assertEqual(features(service.pid)["supports"], ["sampling", "streaming"])
        self.assertEqual(features(service.pid)["own_features"], ["queries"])
        self.assertIn("allocations", features(service.pid)["features"])
        self.assertIn("no feature 'query'",
                      self.strobo("ctl", service.pid, "start", "--features", "query", status=1).err)
        self.assertIn("Nothing reports calls",
                      self.strobo("ctl", service.pid, "start", "--mode", "trace", status=1).err)
        self.strobo("ctl", service.pid, "start", "--features", "queries")
        self.assertEqual(service.tell("feature queries"), "1")
        self.assertIn("tracing", features(self.run_service(program=TRACED).pid)["supports"])

    def test_tracing_and_then_sampling(self) -> None:
        service = self.run_service(program=TRACED)
        self.strobo("ctl", service.pid, "start", "--mode", "trace", "--clock", "dual", "--buffer", "256KB")
        service.tell("call 1234")
        self.strobo("ctl", service.pid, "save", "-o", SAVED)
        calls = {each["name"]: each["self"] for each in self.report(SAVED, "--metric", "calls")["functions"]}
        self.assertEqual(calls["one_call"], 1234)
        service.tell("call 100000")
        self.assertIn("full: the trace has stopped", self.strobo("ctl", service.pid, "status").out)
        self.strobo("ctl", service.pid, "stop")
        self.strobo("ctl", service.pid, "start")
        self.assertEqual(self.status(service.pid)["state"], "sampling")

    def test_a_runtime_is_told_with_the_programs_descriptors(self) -> None:
        service = self.start(LINKED, STROBO_CONTROL="1")
        service.tell("runtime")
        self.strobo("ctl", service.pid, "start", "--mode", "cpu")
        self.assertEqual(service.line(), "runtime started 1")
        self.strobo("ctl", service.pid, "stop")
        self.assertEqual(service.line(), "runtime stopped 1")


class RecordByPid(ControlTest):
    def test_for_a_duration_beside_a_flight_recorder(self) -> None:
        service = self.run_service("--ring", "1MB", "--rate", "100")
        service.tell("spin hot")
        self.assertIn("burn", self.strobo("record", "--pid", service.pid, "--duration", "500ms", "-o", SAVED).err)
        self.assertGreaterEqual(self.info(SAVED)["duration_ns"], 5e8)
        status = self.status(service.pid)
        self.assertEqual([status["state"], status["streams"], status["profile"]["interval_ns"]], ["sampling", 0, 10**7])

    def test_children_old_and_new_and_no_strangers(self) -> None:
        service, stranger = self.run_service(), self.run_service()
        workers = [int(service.tell("worker"))]
        recorder = self.launch(STROBO, "record", "--pid", str(service.pid), "-o", SAVED)
        self.await_streams(service.pid, 1)
        workers.append(int(service.tell("worker")))
        for worker in workers:
            self.await_streams(worker, 1)
            os.kill(worker, signal.SIGUSR1)
            self.assertEqual(service.line(), "worked")
        stranger.tell("late 100")
        recorder.process.send_signal(signal.SIGINT)
        outcome = finish(recorder.process, DEADLINE_S)
        self.assertEqual(outcome.status, 0, outcome.err)
        self.assertIn("of 3 processes", outcome.err)
        self.assertIn("began during the recording", outcome.err)
        self.assert_cpu("child_work", 400)
        self.assertEqual(self.cpu_ms("late_work"), 0)

    def test_a_child_that_does_not_listen_is_named(self) -> None:
        service = self.start(LINKED)
        service.tell("listen alone")
        worker = service.tell("worker")
        self.launch(STROBO, "record", "--pid", str(service.pid), "-o", SAVED)
        await_true(lambda: (self.folder / SAVED).exists()
                   and f"Child process {worker} does not listen" in self.strobo("info", SAVED).out)

    def test_through_exec_to_the_programs_end(self) -> None:
        service = self.run_service()
        recorder = self.launch(STROBO, "record", "--pid", str(service.pid), "-o", SAVED)
        self.await_streams(service.pid, 1)
        service.send("early 50")
        self.assertEqual([service.line(), service.tell("exec")], ["0", "ready"])
        self.await_streams(service.pid, 1)
        service.send("late 50")
        finish(service.process, DEADLINE_S)
        outcome = finish(recorder.process, DEADLINE_S)
        self.assertIn("the program has ended", outcome.err)
        self.assertNotIn("may be missing", outcome.err)
        self.assert_cpu("early_work", 50)
        self.assert_cpu("late_work", 50)

    def test_a_program_that_is_killed(self) -> None:
        service = self.run_service()
        service.tell("spin hot")
        recorder = self.launch(STROBO, "record", "--pid", str(service.pid), "-o", SAVED)
        await_true(lambda: (self.folder / SAVED).exists() and self.cpu_ms("hot_spin"))
        service.process.kill()
        self.assertIn("was killed", finish(recorder.process, DEADLINE_S).err)
        self.assertGreater(self.cpu_ms("hot_spin"), 0)

    def test_a_trace(self) -> None:
        service = self.run_service(program=TRACED)
        recorder = self.launch(STROBO, "record", "--pid", str(service.pid), "--mode", "trace", "-o", SAVED)
        self.await_streams(service.pid, 1)
        service.tell("call 200000")
        recorder.process.terminate()
        finish(recorder.process, DEADLINE_S)
        calls = {each["name"]: each["self"] for each in self.report(SAVED, "--metric", "calls")["functions"]}
        self.assertEqual(calls["one_call"], 200000)


class Rotation(ControlTest):
    def parts(self) -> list[str]:
        return sorted(f"parts/{path.name}" for path in (self.folder / "parts").glob("2*.strobo"))

    def assert_no_gap(self) -> None:
        """The main thread is there all along, so each file has as much of its time as the file lasts."""
        infos = [self.info(part) for part in self.parts()]
        for earlier, later in zip(infos, infos[1:]):
            self.assertEqual(earlier["unix_time_ns"] + earlier["duration_ns"], later["unix_time_ns"])
        walls = [self.report(part, "--metric", "wall", "--threads", "main")["total"] for part in self.parts()]
        self.assertAlmostEqual(sum(walls) / sum(info["duration_ns"] for info in infos), 1, delta=0.05)

    def test_of_a_command(self) -> None:
        service = self.start(STROBO, "record", "--every", "1s", "-o", "parts", "--", PLAIN)
        service.tell("early 1300")
        await_true(lambda: len(self.parts()) >= 3)
        self.assertEqual(finish(service.process, DEADLINE_S).err.count("strobo: wrote parts/"), len(self.parts()))
        self.assert_no_gap()
        self.assertAlmostEqual(sum(self.cpu_ms("early_work", part) for part in self.parts()), 1300, delta=65)
        self.assertTrue(all("of which names" in self.strobo("info", part).out for part in self.parts()))

    def test_of_a_running_program(self) -> None:
        self.strobo("record", "--pid", self.run_service().pid, "--every", "1s", "--duration", "3s", "-o", "parts")
        self.assertEqual(len(self.parts()), 3)
        self.assert_no_gap()

    def test_the_cap_removes_only_its_own_oldest_files(self) -> None:
        (self.folder / "parts").mkdir()
        old = [self.folder / f"parts/2020010{day}T000000.000Z.strobo" for day in (1, 2, 3)]
        for path in (*old, self.folder / "parts/notes.strobo"):
            path.write_bytes(bytes(300_000))
        self.strobo("record", "--every", "1s", "--keep", "1MB", "-o", "parts", "--", "true")
        self.assertEqual([path.exists() for path in old], [False, True, True])
        self.assertTrue((self.folder / "parts/notes.strobo").exists())


class Top(ControlTest):
    def screen_with(self, pattern: str) -> str:
        return await_true(lambda: pattern in (text := self.tmux("capture-pane", "-p")) and text or "", pattern)

    def tmux(self, *words: str) -> str:
        return output_of("tmux", "-S", self.folder / "tmux", *words)

    def test_in_a_terminal(self) -> None:
        service = self.run_service()
        service.tell("spin \x1b[2Jhot")
        self.addCleanup(subprocess.call, ["tmux", "-S", self.folder / "tmux", "kill-server"])
        script = f"echo before; '{STROBO}' top {service.pid} --dir '{self.sockets}'; echo status $?; stty -a; read x"
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "90", "-y", "24", script)
        screen = self.screen_with("burn")
        self.assertRegex(screen, r"Function\n +[\d.]+% +[\d.]+% +service_plain +burn\n")
        self.assertRegex(screen, rf"Thread\n +[\d.]+% .* {service.pid} +\d+ +\\x1b\[2Jhot\n")
        self.assertNotIn("before", screen)
        self.tmux("send-keys", "w")
        self.assertIn("read", self.screen_with("of wall time"))
        self.tmux("send-keys", "s")
        self.assertIn("main", self.screen_with("by total"))
        self.tmux("resize-window", "-x", "40", "-y", "10")
        self.assertTrue(self.screen_with("q quit").startswith("Process"))
        self.tmux("resize-window", "-x", "120", "-y", "24")
        self.tmux("send-keys", "q")
        self.assertRegex(self.screen_with("echoe"), r"(?s)before\nstatus 0\n.* icanon .* echo ")
        self.await_streams(service.pid, 0)

    def test_into_a_pipe(self) -> None:
        service = self.run_service()
        service.tell("spin hot")
        out = self.strobo("top", service.pid, "--count", "2", "--window", "1s").out
        self.assertEqual([len(re.findall("of CPU time in the last (1.00 s|9.. ms)", out)), out.count("\x1b")], [2, 0])

    def test_a_stopped_program_keeps_its_last_view(self) -> None:
        service = self.run_service()
        service.tell("spin hot")
        top = self.launch(STROBO, "top", str(service.pid), "--window", "1s")
        await_true(lambda: top.line().endswith("burn"))
        service.process.send_signal(signal.SIGSTOP)
        await_true(lambda: top.line().startswith("Not answering"))
        await_true(lambda: top.line().endswith("burn"))
