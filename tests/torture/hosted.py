"""The suite with no agent: programs/library_host.c makes each program a host of the library."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from tests.support.profilers import Command, Strobo

# Each program leaves its signal alone, as a host must. Many use SIGURG themselves, gdb stops at most others, and Go
# handles every one but this.
SIGNALS = {"calls": signal.SIGURG, "resources": signal.SIGURG, "debugged": signal.SIGURG, "go": signal.SIGRTMIN}
OTHERS_SIGNAL = signal.SIGPWR

# These are not run. Each needs something of the agent's, and docs/library.md says what happens without it.
OWN_SIGNAL_STACK = "samples run on a signal stack that is set after the thread was registered"
SEES_SIGNAL_STACK = "only the agent can hide Strobo's signal stack"
LEFT_OUT = {
    "signals.small_sigaltstack": OWN_SIGNAL_STACK,
    "signals.handler_nearly_fills_its_sigaltstack": OWN_SIGNAL_STACK,
    "signals.sigaltstack_freed_while_installed": OWN_SIGNAL_STACK,
    "signals.starts_with_default_handlers": SEES_SIGNAL_STACK,
    "signals.other_handlers_run_on_the_thread_stack": SEES_SIGNAL_STACK,
    "calls.ignored_signals_wake_nobody": "only the agent knows at once that the program has begun to ignore a signal",
    "calls.one_handler_ends_sigsuspend": "only the agent can tell that a sample came first, and call again",
    "processes.unshare_*": "it needs a single thread, and only the agent can end Strobo's in time",
    "processes.insists_on_a_single_thread": "only the agent can leave Strobo's threads out of the count",
    "signals.gdb_runs_the_program": "the program is a child of gdb's, and only the agent follows children",
}

# These must come to no harm, but their samples are not looked for.
AFTER_EXEC, IN_A_CHILD = "its work comes after `exec`", "its work is in a child"
UNSAMPLED = {
    "processes.exec_[!w]*": AFTER_EXEC,
    "processes.exec_with_*": AFTER_EXEC,
    "processes.chdir": AFTER_EXEC,
    "processes.preload_set_by_the_program": AFTER_EXEC,
    "processes.dropping_privileges_then_exec": AFTER_EXEC,
    "processes_asan.started_by_exec": AFTER_EXEC,
    "resources.closes_every_descriptor_by_system_call": AFTER_EXEC,
    "signals.*_inherited_across_exec": AFTER_EXEC,
    "processes.daemon_outlives_the_command": IN_A_CHILD,
    "processes.fork_from_a_threaded_parent": IN_A_CHILD,
    "processes.main_leaves_by_pthread_exit": "its exit handlers run on a thread of Strobo's",
    "processes.threads_started_by_libc": "libc starts them with every signal blocked",
}
IN_OTHER_PROCESSES = ("work_in_child", "work_after_exec")


def reason_in(cases: Mapping[str, str], name: str) -> str | None:
    return next((reason for pattern, reason in cases.items() if fnmatchcase(name, pattern)), None)


class Hosted(Strobo):
    name = "libstrobo"

    def __init__(self, build: Path) -> None:
        super().__init__(build)
        self.host = build / "torture/plugins/liblibrary_host.so"

    def why_not(self, case: str) -> str | None:
        return reason_in(LEFT_OUT, case) if self.host.exists() else "a sanitized library cannot be preloaded"

    @staticmethod
    def can_sample(case: str, function: str) -> bool:
        return function not in IN_OTHER_PROCESSES and not reason_in(UNSAMPLED, case)

    @staticmethod
    def recording(folder: Path) -> Path:
        saved = Strobo.recording(folder)
        return saved if saved.exists() else folder / "ring.strobo"

    def wrap(self, command: Command, folder: Path, rate: int, wall: bool = False) -> Command:
        names = (Path(word).name for word in command.argv)
        chosen = next((SIGNALS[name] for name in names if name in SIGNALS), OTHERS_SIGNAL)
        return command.preloading(
            self.host.name,  # LD_PRELOAD cannot hold a path with spaces.
            LD_LIBRARY_PATH=str(self.host.parent),
            HOST_FOLDER=str(folder),
            HOST_SIGNAL=str(int(chosen)),
            HOST_INTERVAL_NS=str(10**9 // rate),
        )
