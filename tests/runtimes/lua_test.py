"""The module in the system's own lua5.4."""

from tests.library.subjects import BUILD
from tests.runtimes.languages import SCRIPTS, lua
from tests.runtimes.subjects import SAVED, RuntimeTest
from tests.support.profilers import output_of

SPINS = [
    "pcall middle thrower Shapes.area spin",
    "after_error spin",
    "before_leap landed spin",
    "through_c string.gsub replace spin",
    "outer_body coroutine.resume protected pcall innermost spin",
    *(f"loaded{number} spin" for number in (1, 2, 3)),
]
NAMES = {"leaper", *" ".join(SPINS).split()}


class LuaTest(RuntimeTest):
    def setUp(self) -> None:
        super().setUp()
        self.need(BUILD / "lib/lua/5.4/strobo.so")


class Sampling(LuaTest):
    def test_stacks_are_true_through_errors_tail_calls_coroutines_and_collection(self) -> None:
        self.record(lua(BUILD, SCRIPTS / "calls.lua", "0.05"))
        self.assertEqual(self.paths_to("spin", NAMES), set(SPINS))
        self.assertEqual(self.lines_in("thrower"), {("calls.lua", 15)})
        self.assertEqual(self.info(SAVED)["stacks"]["cut"], 0)

        # Lua's program exports its interface, so those native frames have names.
        self.assert_has_path(["lua_pcallk", "lua_pcallk", "through_c", "string.gsub", "lua_callk", "replace", "spin"])
        self.assert_has_path(["lua_resume", "outer_body", "coroutine.resume", "lua_resume", "innermost", "spin"])
        self.assert_has_path(["(main chunk)", "waiter", "file.read"], "--metric", "wall")

    def test_no_instant_is_a_bad_one_for_a_sample(self) -> None:
        churn = (SCRIPTS / "churn.lua", "3000")
        plain = self.run_command(lua(BUILD, *churn, with_strobo=False))
        self.assertEqual(self.record(lua(BUILD, *churn), "--rate", "10000", "--features", "allocations"), plain)
        self.assertIn("deep", self.costs("total"))
        self.assertIn("string.gsub", self.costs("total", "--metric", "runtime-allocated"))

    def test_the_walk_calls_nothing_unsafe(self) -> None:
        needed = output_of("nm", "-u", "-j", BUILD / "bindings/lua/CMakeFiles/strobo_lua.dir/frames.c.o").split()
        self.assertEqual(set(needed) - {"memcpy", "__memcpy_chk", "__stack_chk_fail"}, {"find_c_function"})


class Tracing(LuaTest):
    def test_counts_and_stacks_are_exact(self) -> None:
        self.record(lua(BUILD, SCRIPTS / "calls.lua", "0"), "--mode", "trace")
        self.assertEqual(self.paths_to("spin", NAMES), set(SPINS))
        expected = {"spin": 10, "thrower": 3, "error": 3, "leaper": 1, "landed": 1, "innermost": 1,
                    "coroutine.resume": 2}
        calls = self.costs("calls")
        self.assertEqual({name: calls[name] for name in expected}, expected)

    def test_a_trace_does_not_change_the_result(self) -> None:
        churn = (SCRIPTS / "churn.lua", "20")
        self.assertEqual(self.record(lua(BUILD, *churn), "--mode", "trace"), self.run_command(lua(BUILD, *churn)))
        self.assertEqual(self.costs("calls")["leap"], 20 * sum(range(2, 22)))


class Interface(LuaTest):
    def run_text(self, text: str, status: int = 0) -> list[str]:
        (self.folder / "app.lua").write_text(text)
        return self.run_command(lua(BUILD, "app.lua", with_strobo=False), status)

    def test_a_script_samples_or_traces_itself_from_inside_a_coroutine(self) -> None:
        for options in ("", '{mode = "trace", clock = "dual"}'):
            self.run_text(f"""
                local function work() local deadline = os.clock() + 0.05 while os.clock() < deadline do end end
                local strobo = require "strobo"
                local function inside() strobo.start({options}) work() strobo.stop() end
                local function outside() coroutine.wrap(inside)() end
                outside()
                strobo.save("{SAVED}")""")
            self.assertEqual(self.paths_to("work", ["outside", "inside"]), {"outside inside work"})
        self.assertEqual([self.costs("calls")[name] for name in ("outside", "work")], [0, 1])

    def test_misuse_is_an_error_that_names_its_cause(self) -> None:
        for call, cause in {
            "stop()": "start has not been called",
            "start{rat = 5}": "'rat' is not one of rate, buffer",
            "start{mode = 'fast'}": "'fast' is not one of wall, cpu, trace",
            "start{rate = 'high'}": "'rate' must be a number",
            "start{features = 'colour'}": "no feature 'colour'",
            "start() s.start()": "already started",
            "start() s.save('no/folder')": "no/folder",
        }.items():
            self.run_text(f"local s = require 'strobo' s.{call}", status=1)
            self.assertIn(cause, self.errors)
