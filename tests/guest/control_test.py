"""Control on the emulated machine. That runs one command at a time, so a shell there takes the steps."""

from tests.library.subjects import BUILD, STROBO, HostTest

PREPARATION = f"""
    set -e
    export PATH="{STROBO.parent}:$PATH" STROBO_CONTROL_DIR=sockets
    mknod orders p
    mknod answers p
    strobo run -- "{BUILD}/tests/guest/guest_service" <orders >answers &
    pid=$!
    exec 3>orders 4<answers
    read -r answer <&4
    tell() {{ echo "$1" >&3 && read -r answer <&4; }}
"""


class Control(HostTest):
    def take(self, *steps: str) -> str:
        output = "\n".join(self.lines_of("sh", "-c", "\n".join([PREPARATION, *steps])))
        self.lines_of(STROBO, "symbolize", "out")
        return output

    def cpu_ms(self, function: str) -> float:
        return sum(stack.weight for stack in self.stacks_in(function, "out")) / 1000

    def test_a_whole_round(self) -> None:
        output = self.take("strobo ctl $pid start --mode cpu", "tell 'early 200'", "strobo ctl $pid pause",
                           "strobo ctl $pid status", "tell 'late 100'", "strobo ctl $pid resume", "tell 'early 100'",
                           "strobo ctl $pid stop", "strobo ctl $pid save -o out")
        self.assertRegex(output, "State +paused")
        self.assertAlmostEqual(self.cpu_ms("early_work"), 300, delta=90)
        self.assertEqual(self.cpu_ms("late_work"), 0)
        self.assertEqual({stack.frames[1] for stack in self.stacks_in("early_work", "out")}, {"_start"})

    def test_recording_a_program_that_is_running(self) -> None:
        self.take("tell 'spin hot'", "strobo record --pid $pid --duration 500ms -o out")
        self.assertGreaterEqual(self.info("out")["duration_ns"], 5e8)
        self.assertGreater(self.cpu_ms("hot_spin"), 0)
