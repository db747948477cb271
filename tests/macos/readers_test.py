"""The readers of src/platform/macos, on files from Clang and LLD. MACOS_ASK is the program that ask.cpp makes."""
import os
import plistlib
import struct
import tempfile
import unittest
import uuid
from pathlib import Path

from tests.macos.tools import PROCESSORS, command_with, objdump, output_of

SOURCE = b"""
int escapes(int x) { __asm__(".cfi_escape 0x2e, 0"); return x + 1; }
int main(void) { return escapes(1); }
"""
RESTRICTED = b'__attribute__((used, section("__RESTRICT,__restrict"))) static const char mark = 1;'
RUNTIME, RESTRICT, VALIDATES_LIBRARIES = 0x10000, 0x800, 0x2000
VARIABLES = "com.apple.security.cs.allow-dyld-environment-variables"
LIBRARIES = "com.apple.security.cs.disable-library-validation"


def ask(*words: str, given: bytes) -> str:
    return output_of(os.environ["MACOS_ASK"], *words, given=given).decode()


class FilesTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def link(self, processor: str, *options: str, more: bytes = b"", platform: str = "macos") -> Path:
        path = self.folder / f"{processor}-{len(list(self.folder.iterdir()))}"
        system = "macos13" if platform == "macos" else "ios13-simulator"
        output_of("clang-19", f"--target={processor}-apple-{system}", "-O1", "-fasynchronous-unwind-tables", "-c",
                  "-xc", "-", "-o", f"{path}.o", given=SOURCE + more)
        output_of("ld64.lld-19", "-arch", processor, "-platform_version", platform, "14.0", "14.0", "-adhoc_codesign",
                  *options, f"{path}.o", "-o", path)
        return path

    def signed(self, flags: int, entitlements: dict[str, bool] | None = None, platform: int = 0) -> bytes:
        """An arm64 program, with the linker's signature changed as `codesign` would change it."""
        path = self.link("arm64")
        file = path.read_bytes()
        start = int(command_with(path, cmd="LC_CODE_SIGNATURE")["dataoff"])
        directory = bytearray(file[start + struct.unpack_from(">I", file, start + 16)[0]:])
        self.assertEqual(directory[:4].hex(), "fade0c02")
        directory[12:16] = struct.pack(">I", flags)
        directory[38] = platform
        text = plistlib.dumps(entitlements or {})
        blobs = bytes(directory) + struct.pack(">II", 0xfade7171, 8 + len(text)) + text
        return file[:start] + struct.pack(">7I", 0xfade0cc0, 28 + len(blobs), 2, 0, 28, 5, 28 + len(directory)) + blobs

    def universal(self, *slices: Path) -> bytes:
        output_of("llvm-lipo-19", "-create", *slices, "-output", self.folder / "universal")
        return (self.folder / "universal").read_bytes()

    def as_arm64e(self, path: Path) -> Path:
        """LLD cannot link for it."""
        file = path.read_bytes()
        changed = path.with_suffix(".arm64e")
        changed.write_bytes(file[:8] + struct.pack("<I", 0x80000002) + file[12:])
        self.assertRegex(objdump("--private-header", changed), r"ARM64 +E ")
        return changed

    def test_finds_what_objdump_finds(self) -> None:
        for path in [self.link(processor, kind) for processor in PROCESSORS for kind in ("-execute", "-dylib")]:
            with self.subTest(path.name):
                text = command_with(path, cmd="LC_SEGMENT_64", segname="__TEXT")
                expected = [int(text["vmaddr"], 16), int(text["vmsize"], 16)]
                for name in ("__unwind_info", "__eh_frame"):
                    section = command_with(path, sectname=name)
                    expected += [int(section["addr"], 16) - expected[0], int(section["size"], 16)]
                identity = uuid.UUID(command_with(path, cmd="LC_UUID")["uuid"]).bytes
                expected += [*identity, path.read_bytes().index(identity)]
                self.assertEqual([int(word) for word in ask("image", given=path.read_bytes()).split()], expected)

    def test_refuses_broken_commands(self) -> None:
        file = self.link("arm64").read_bytes()
        changes = {"no size": (36, 0), "past the end": (36, 1 << 30), "many commands": (16, 0xffffffff),
                   "many sections": (32 + 64, 1 << 20), "another magic": (0, 0xfeedface)}
        broken = {name: file[:at] + struct.pack("<I", value) + file[at + 4:] for name, (at, value) in changes.items()}
        for name, content in {**broken, "cut": file[:200], "empty": b""}.items():
            with self.subTest(name):
                self.assertEqual(ask("image", given=content), "")
                self.assertEqual(ask("kind", "arm64", given=content), "not executable")

    def test_tells_the_processor(self) -> None:
        arm, intel = self.link("arm64"), self.link("x86_64")
        arm64e = self.as_arm64e(arm)
        cases = {
            "arm64": (arm.read_bytes(), "loads agent", "foreign"),
            "x86-64": (intel.read_bytes(), "foreign", "loads agent"),
            "arm64e": (arm64e.read_bytes(), "foreign", "foreign"),
            "both": (self.universal(arm, intel), "loads agent", "loads agent"),
            "as Apple's are": (self.universal(arm64e, intel), "foreign", "loads agent"),
            "either may run": (self.universal(arm, arm64e), "foreign", "foreign"),
            "simulator": (self.link("arm64", platform="ios-simulator").read_bytes(), "foreign", "foreign"),
            "library": (self.link("arm64", "-dylib").read_bytes(), "not executable", "not executable"),
        }
        for name, (file, *kinds) in cases.items():
            with self.subTest(name):
                self.assertEqual([ask("kind", processor, given=file) for processor in PROCESSORS], kinds)

    def test_tells_protection(self) -> None:
        cases = {
            "plain": (self.signed(0), "loads agent"),
            "Apple's": (self.signed(0, platform=16), "system's"),
            "hardened": (self.signed(RUNTIME), "hardened"),
            "variables alone": (self.signed(RUNTIME, {VARIABLES: True, LIBRARIES: False}), "hardened"),
            "libraries alone": (self.signed(RUNTIME, {LIBRARIES: True}), "hardened"),
            "opened up": (self.signed(RUNTIME, {VARIABLES: True, LIBRARIES: True}), "loads agent"),
            "restricted": (self.signed(RESTRICT), "hardened"),
            "validating": (self.signed(VALIDATES_LIBRARIES), "hardened"),
            "sandboxed": (self.signed(0, {"com.apple.security.app-sandbox": True}), "hardened"),
            "cut signature": (self.signed(0)[:-1], "hardened"),
            "restricted segment": (self.link("arm64", more=RESTRICTED).read_bytes(), "hardened"),
        }
        for name, (file, kind) in cases.items():
            with self.subTest(name):
                self.assertEqual(ask("kind", "arm64", given=file), kind)

    def test_tells_system_calls_by_their_stubs(self) -> None:
        cases = [
            ("arm64", "mov x16, #3\n svc #0x80", "read"),
            ("arm64", "mov x16, #544\n svc #0x80", "ulock_wait2, which only waits"),
            ("arm64", "mov x16, #-47\n svc #0x80", "mach_msg"),
            ("arm64", "mov x16, x0\n svc #0x80", "system call"),
            ("arm64", "svc #0x80\n mov x16, #3", ""),
            ("x86_64", "movl $0x2000000 + 396, %eax\n movq %rcx, %r10\n syscall", "read"),
            ("x86_64", "movq %rcx, %r10\n movl $0x1000000 + 36, %eax\n syscall", "semaphore_wait, which only waits"),
            ("x86_64", "movl $0x2000000 + 20, %eax\n movq %rcx, %r10\n syscall", "system call"),
            ("x86_64", "movl $0x050f0000, %eax", ""),
        ]
        for processor, code, call in cases:
            with self.subTest(code):
                path = self.folder / "stub.o"
                output_of("llvm-mc-19", f"--triple={processor}-apple-macos", "--filetype=obj", "-o", path,
                          given=f".space 12\n{code}\n".encode())
                text = command_with(path, sectname="__text")
                end = int(text["offset"]) + int(text["size"], 16)
                self.assertEqual(ask("call", processor, given=path.read_bytes()[:end]), call)


class EnvironmentTest(unittest.TestCase):
    AGENT = "/ours/libstrobo-agent.dylib"
    INSERT = "DYLD_INSERT_LIBRARIES="

    def changed(self, agent: str, *given: str) -> list[str]:
        lines = "".join(entry + "\n" for entry in given).encode()
        return ask("environment", agent, "STROBO_SESSION=ours", given=lines).splitlines()

    def test_adds_the_agent_to_no_environment(self) -> None:
        self.assertEqual(self.changed(self.AGENT), ["STROBO_SESSION=ours", self.INSERT + self.AGENT])

    def test_keeps_the_users_libraries_in_front(self) -> None:
        self.assertEqual(self.changed(self.AGENT, self.INSERT + "/a b:/c", "STROBO_SESSION_NOT=1"),
                         ["STROBO_SESSION_NOT=1", "STROBO_SESSION=ours", f"{self.INSERT}/a b:/c:{self.AGENT}"])

    def test_leaves_another_recordings_agent(self) -> None:
        given = ["STROBO_SESSION=theirs", self.INSERT + "/theirs/libstrobo-agent.dylib"]
        self.assertEqual(self.changed(self.AGENT, *given), given)

    def test_takes_the_agent_away(self) -> None:
        self.assertEqual(self.changed("", self.INSERT + self.AGENT, "A=1", self.INSERT + self.AGENT), ["A=1"])
        self.assertEqual(self.changed("", f"{self.INSERT}/a:{self.AGENT}:/b"), [self.INSERT + "/a:/b"])
