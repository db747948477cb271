"""How the commands treat their standard streams: terminals, closed pipes and full disks."""

from __future__ import annotations

import itertools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.cli.help import commands
from tests.cli.terminal import on_terminal
from tests.control.subjects import PLAIN, ControlTest
from tests.library.subjects import DEADLINE_S, STROBO
from tests.support.profilers import Command
from tests.support.running import Outcome, started

FIXTURE = Path(__file__).with_name("version1.strobo")
EMPHASIS = re.compile(r"\x1b\[(?!0m)[\d;]*m")  # A reset is none.
BY_SIGPIPE = 128 + signal.SIGPIPE
INHERITED: dict[str, Callable[[], object]] = {
    "default": lambda: None,
    "ignored": lambda: signal.signal(signal.SIGPIPE, signal.SIG_IGN),
    "blocked": lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE]),
}


def ending_of(process: subprocess.Popen[bytes]) -> Outcome:
    """As `finish`, where not both streams are captured."""
    out, err = (text or b"" for text in process.communicate(timeout=DEADLINE_S))
    return Outcome(process.returncode if process.returncode >= 0 else 128 - process.returncode, out.decode(),
                   err.decode())


class StreamTest(ControlTest):
    def setUp(self) -> None:
        super().setUp()
        for name in ("profile.strobo", "copy.strobo"):
            shutil.copy(FIXTURE, self.folder / name)

    def command(self, line: str, **variables: str) -> Command:
        return Command([STROBO, *line.split()], self.variables | variables)

    def outcome(self, command: Command, **options: Any) -> Outcome:
        with started(command, self.folder, **options) as process:
            return ending_of(process)

    def printing_lines(self) -> list[str]:
        """A use of each command that has a result. The others print only messages."""
        pid = self.run_service().pid
        lines = ["report", "info", "diff profile.strobo copy.strobo", "export -f folded", "view --no-open -o page.html",
                 "merge profile.strobo -o -", "symbolize -o -", "doctor", "ps", f"ctl {pid} status",
                 f"top {pid} --count 1", "serve --listen 127.0.0.1:0"]
        self.assertEqual({line.split()[0] for line in lines} | {"record", "run"}, set(commands()))
        return lines


class Version(StreamTest):
    def test_it_is_the_projects(self) -> None:
        self.assertEqual(self.strobo("--version"), Outcome(0, f"strobo {os.environ['PROJECT_VERSION']}\n", ""))

    def test_the_profiled_commands_is_its_own(self) -> None:
        for command in ("record", "run"):
            self.assertIn("GNU bash", self.strobo(command, "bash", "--version").out)

    def test_a_full_disk_is_an_error(self) -> None:
        for line in ("--version", "--help", "report --help", "doctor", "report", "serve --listen 127.0.0.1:0"):
            with self.subTest(line), open("/dev/full", "wb") as full:
                outcome = self.outcome(self.command(line), stdout=full)
                self.assertEqual(outcome.status, 1)
                self.assertIn("cannot write to standard output: No space left", outcome.err)


class Colour(StreamTest):
    def shown(self, line: str, term: str = "xterm", no_color: str = "") -> str:
        with on_terminal(self.command(line, TERM=term, NO_COLOR=no_color), self.folder) as terminal:
            return terminal.read(until="Ctrl-C ends this" if line.startswith("serve") else None)

    def test_no_color_takes_away_all_emphasis(self) -> None:
        for line in [*self.printing_lines(), "--help", "report --tree"]:
            with self.subTest(line):
                plain = self.shown(line, no_color="1")
                self.assertTrue(plain)
                self.assertNotRegex(plain, EMPHASIS)
                if line.split()[0] in ("report", "info", "diff", "ps", "ctl", "top"):
                    self.assertRegex(self.shown(line), EMPHASIS)

    def test_the_status_line_and_summary_of_record(self) -> None:
        for no_color in ("1", ""):
            with on_terminal(self.command(f"record -- {PLAIN}", TERM="xterm", NO_COLOR=no_color), self.folder) as tty:
                shown = tty.read(until="strobo: recording")
                tty.type("\x04")
                shown += tty.read()
            self.assertIn("Function", shown)
            self.assertEqual(bool(EMPHASIS.search(shown)), not no_color, shown)

    def test_a_dumb_terminal_gets_no_codes_at_all(self) -> None:
        for line in ("report", f"top {self.run_service().pid} --count 1"):
            shown = self.shown(line, term="dumb")
            self.assertIn("Thread", shown)
            self.assertNotIn("\x1b", shown)


class ClosedPipes(StreamTest):
    def closed(self, inherited: str, *streams: str) -> dict[str, Any]:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return {"preexec_fn": INHERITED[inherited], **dict.fromkeys(streams, writer)}

    def run_closed(self, command: Command, inherited: str, *streams: str) -> Outcome:
        return self.outcome(command, **self.closed(inherited, *streams))

    def assert_whole(self, name: str) -> None:
        file = self.info(name)["file"]
        self.assertEqual((file["finished"], file["cut"], file["names_bytes"] > 0), (True, False, True))
        (self.folder / name).unlink()

    def test_a_result_that_nobody_reads_ends_the_command_quietly(self) -> None:
        others = ["--version", "--help", "report --json", "export -f html", "export -f pprof -o /dev/stdout"]
        for line, inherited in itertools.product([*self.printing_lines(), *others], INHERITED):
            with self.subTest(line, inherited=inherited):
                self.assertEqual(self.run_closed(self.command(line), inherited, "stdout"), Outcome(BY_SIGPIPE, "", ""))

    def test_a_reader_may_leave_in_the_middle(self) -> None:
        (self.folder / "long").write_text("".join(f"function{number} 1\n" for number in range(20_000)))
        for line, trap in itertools.product(("report long -n 0", "export long -f folded"), ("-", "''")):
            script = f'trap {trap} PIPE; "$0" {line} | head -c 1 >/dev/null; exit $PIPESTATUS'
            self.lines_of("bash", "-c", script, STROBO, status=BY_SIGPIPE)
            self.assertEqual(self.errors, "")

    def test_other_errors_are_still_told(self) -> None:
        outcome = self.run_closed(self.command("report absent"), "default", "stdout")
        self.assertEqual(outcome.status, 1)
        self.assertIn("absent", outcome.err)

    def test_a_message_that_nobody_reads_changes_nothing(self) -> None:
        (self.folder / "cut").write_bytes(FIXTURE.read_bytes()[:-1])
        for line, status in (("export cut -o out.svg", 0), ("info absent", 1), ("info --absent", 2)):
            self.assertEqual(self.run_closed(self.command(line), "default", "stderr").status, status, line)
        self.assertIn("out.svg", self.files())

    def test_record_keeps_the_recording_and_the_commands_status(self) -> None:
        for inherited in INHERITED:
            # Naming a runtime makes it say something before the command starts.
            argv: list[str | Path] = [STROBO, "record", "--runtimes", "node", "-o", "out", "sh", "-c", "exit 7"]
            self.assertEqual(self.run_closed(Command(argv), inherited, "stdout", "stderr").status, 7)
            self.assert_whole("out")

    def test_the_command_meets_a_closed_pipe_as_it_would_alone(self) -> None:
        for inherited, status in (("default", BY_SIGPIPE), ("ignored", 1), ("blocked", 1)):
            for command in (Command(["yes"]), self.command("run yes"), self.command("record -o out yes")):
                outcome = self.run_closed(command, inherited, "stdout", "stderr")
                self.assertEqual(outcome.status, status, (inherited, command.argv))
            self.assert_whole("out")

    def test_record_of_a_running_program_keeps_the_recording(self) -> None:
        service = self.run_service()
        command = self.command(f"record --pid {service.pid} -o out")
        with started(command, self.folder, **self.closed("default", "stdout", "stderr")) as recorder:
            self.await_streams(service.pid, 1)
            self.assertEqual(service.tell("early 20"), "0")
            assert service.process.stdin
            service.process.stdin.close()
            self.assertEqual(ending_of(recorder).status, 0)
        self.assertEqual(service.process.wait(DEADLINE_S), 0)
        self.assert_whole("out")
