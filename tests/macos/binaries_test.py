"""What `./dev cross macos` has built, as LLVM's tools see it. None of it can be run here."""
import re
import unittest
from pathlib import Path

from tests.macos.tools import PROCESSORS, command_with, commands_of, objdump, output_of

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = [ROOT / f"build-macos-{processor}/lib/libstrobo.dylib" for processor in PROCESSORS]
AGENTS = [ROOT / f"build-macos-{processor}/lib/strobo/libstrobo-agent.dylib" for processor in PROCESSORS]
COMMAND = ROOT / "build-macos-arm64/bin/strobo"
SYSTEM = "/usr/lib/libSystem.B.dylib"


def exports_of(path: Path) -> set[str]:
    """Without the two that zig's linker adds to every library."""
    names = re.findall(r"^0x\w+ +_(\S+)", objdump("--exports-trie", path), re.MULTILINE)
    return set(names) - {"__dso_handle", "_mh_dylib_header"}


def needs_of(path: Path) -> list[str]:
    return [each["name"] for each in commands_of(path) if each.get("cmd") == "LC_LOAD_DYLIB"]


class BinariesTest(unittest.TestCase):
    def test_the_library_exports_its_interface_alone(self) -> None:
        names = ("strobo.h", "inline.h", "runtime.h")
        headers = "".join((ROOT / "include/strobo" / name).read_text() for name in names)
        declared = set(re.findall(r"^STROBO_API [\w* ]+? (strobo_\w+) ?[(;]", headers, re.MULTILINE))
        self.assertIn("strobo_profiler_start", declared)
        others = {"strobo_own_scopes", "strobo_activity", "strobo_library_table", "__cyg_profile_func_enter",
                  "__cyg_profile_func_exit"}
        for path in LIBRARIES:
            self.assertEqual(exports_of(path), declared | others, path)

    def test_the_agent_exports_its_table_alone(self) -> None:
        for path in AGENTS:
            self.assertEqual(exports_of(path), {"strobo_agent_table"}, path)

    def test_the_agent_interposes(self) -> None:
        for path in AGENTS:
            section = command_with(path, sectname="__interpose")
            start = int(section["addr"], 16)
            bound = re.findall(r"__interpose +(0x\w+) .* _(\w+)$", objdump("--bind", path), re.MULTILINE)
            self.assertEqual(section["segname"], "__DATA")
            self.assertEqual(sorted(name for _, name in bound), ["_exit", "execve", "posix_spawn"], path)
            # Each pair has the replacement first.
            self.assertEqual(sorted(int(address, 16) - start for address, _ in bound), [8, 24, 40], path)

    def test_install_names(self) -> None:
        for library, agent in zip(LIBRARIES, AGENTS):
            self.assertEqual(command_with(library, cmd="LC_ID_DYLIB")["name"], "@rpath/libstrobo.1.dylib")
            self.assertEqual(command_with(agent, cmd="LC_ID_DYLIB")["name"], "@rpath/libstrobo-agent.dylib")

    def test_the_profiled_process_needs_only_libsystem(self) -> None:
        for path in LIBRARIES + AGENTS:
            self.assertEqual(needs_of(path), [SYSTEM], path)
            undefined = output_of("llvm-nm-19", "-m", "--undefined-only", path).decode().splitlines()
            self.assertIn("_thread_suspend", " ".join(undefined))
            self.assertEqual([line for line in undefined if not line.endswith("(from libSystem)")], [], path)
            # Neither taken from elsewhere nor linked in.
            self.assertNotRegex(output_of("llvm-nm-19", path).decode(), r" (__Znw|__ZdlPv|___cxa_throw|___gxx_pers)")

    def test_the_command_needs_only_what_it_should(self) -> None:
        self.assertCountEqual(needs_of(COMMAND), [SYSTEM, "@rpath/libz.1.dylib", "@rpath/libzstd.1.dylib"])

    def test_each_can_be_identified_and_unwound(self) -> None:
        for path in [*LIBRARIES, *AGENTS, COMMAND]:
            self.assertRegex(command_with(path, cmd="LC_UUID")["uuid"], "[1-9A-F]")
            self.assertNotEqual(int(command_with(path, sectname="__unwind_info")["size"], 16), 0)
            processor = "ARM64" if "build-macos-arm64" in path.parts else "X86_64"
            self.assertIn(f" {processor} ", objdump("--private-header", path))
