"""LLVM's view of a Mach-O file."""
import re
import subprocess
from pathlib import Path

PROCESSORS = ("arm64", "x86_64")


def output_of(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def objdump(option: str, path: Path) -> str:
    return output_of("llvm-objdump-19", "--macho", option, path).decode()


def commands_of(path: Path) -> list[dict[str, str]]:
    """The fields of each load command and of each section."""
    blocks = re.split(r"^(?:Load command \d+|Section)$", objdump("--private-headers", path), flags=re.MULTILINE)
    return [dict(re.findall(r"^ *(\S+) (\S+)", block, re.MULTILINE)) for block in blocks[1:]]


def command_with(path: Path, **fields: str) -> dict[str, str]:
    [found] = [each for each in commands_of(path) if fields.items() <= each.items()]
    return found
