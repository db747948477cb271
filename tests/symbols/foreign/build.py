"""Builds programs/subject.cpp for other systems, each in a folder of its own, and notes what LLVM's tools say of it.

Beside the files, `facts` has a line "id HEX", a line "place LABEL ADDRESS LINE" for each probe and stub, and a line
"lines ADDRESS LINE..." for each address that llvm-symbolizer knows, with the outermost function first.
"""

import json
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

SOURCES = Path(__file__).parent / "programs"
CLANG = "clang-19 -O2 -fno-exceptions -fno-stack-protector -fasynchronous-unwind-tables -c"
MINGW = "x86_64-w64-mingw32-g++-posix -O2 -g -fno-exceptions -ffunction-sections -fno-toplevel-reorder"
MSVC = f"{CLANG} --target=x86_64-pc-windows-msvc"
LINK = (r"lld-link-19 /dll /noentry /nodefaultlib /debug /opt:noicf /out:subject.dll '/pdbaltpath:C:\b\subject.pdb' "
        r"'/pdbsourcepath:C:\src' subject.o outside.o")
GNU_LINK = (f"{MINGW} -c -fno-asynchronous-unwind-tables -x c outside.c; "
            f"{MINGW} -shared -nostdlib -Wl,--gc-sections,-e,0 -o subject.dll subject.cpp outside.o")
ARM64 = f"{CLANG} -g -fPIC --target=aarch64-linux-gnu subject.cpp"
ARM64_LINK = "ld.lld-19 -shared --build-id -o subject.so subject.o"


def macos(processor: str) -> str:
    return (f"{CLANG} -g -fvisibility=hidden --target={processor}-apple-macos11 subject.cpp; ld64.lld-19 -dylib -arch "
            f"{processor} -platform_version macos 11.0 11.0 -undefined dynamic_lookup subject.o -o subject.dylib; "
            "dsymutil-19 subject.dylib; llvm-strip-19 -x subject.dylib -o stripped.dylib")


BUILDS = {
    "pdb": f"{MSVC} -g -gcodeview -fdebug-compilation-dir=. subject.cpp outside.c; {LINK}",
    "publics": f"{MSVC} subject.cpp outside.c; {LINK}",
    "comdat": f"{MSVC} -ffunction-sections subject.cpp outside.c; {LINK}",
    "both": f"{CLANG} -g -gcodeview --target=x86_64-w64-mingw32 subject.cpp; {MINGW} -c -x c outside.c; "
            "ld.lld-19 -m i386pep --shared -Xlink=/noentry --pdb=subject.pdb subject.o outside.o -o subject.dll",
    "dwarf": f"{GNU_LINK} -Wl,--build-id; x86_64-w64-mingw32-strip subject.dll -o stripped.dll; "
             "x86_64-w64-mingw32-objcopy --only-keep-debug subject.dll subject.debug",
    "no_id": GNU_LINK,
    "macos_arm64": macos("arm64"),
    "macos_x86_64": macos("x86_64") + "; llvm-lipo-19 -create subject.dylib ../macos_arm64/subject.dylib -output both",
    "linux_arm64": f"{ARM64}; {ARM64_LINK}; "
                   "llvm-objcopy-19 --strip-debug --wildcard --strip-symbol='*hidden*' subject.so mapped.so",
    "linux_arm64_guarded": f"{ARM64} -mbranch-protection=standard; {ARM64_LINK} -z force-bti -z pac-plt",
}


def run(folder: Path, script: str, given: str = "") -> str:
    return subprocess.run(["sh", "-ec", script], cwd=folder, input=given, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def field(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


def identity(headers: str) -> str:
    if guid := field(r"PDBGUID: \{(.*)\}", headers):
        return (uuid.UUID(guid).bytes_le + int(field(r"PDBAge: (\d+)", headers)).to_bytes(4, "little")).hex()
    return field(r"(?:Build ID:|uuid) (\S+)", headers).replace("-", "").lower()


def stub_places(folder: Path, name: str) -> list[str]:
    """The first and last instruction of each stub."""
    if name.endswith(".so"):
        listing = run(folder, f"llvm-objdump-19 -d -j .plt {name}")
        stubs = [(target, [int(at, 16) for at in re.findall(r"^ +(\w+):.*\t(?!nop)\w+", body, re.M)])
                 for target, body in re.findall(r"<(\w+)@plt>:\n((?: .*\n)+)", listing)]
    else:
        listing = run(folder, f"llvm-objdump-19 --macho --indirect-symbols {name}").split("Indirect symbols for")[1]
        stubs = [(target, [int(at, 16), int(at, 16) + 5]) for at, target in re.findall(r"0x(\w+) +\d+ _(\w+)", listing)]
    ends = (("", 0), ("_end", -1))
    return [f"place {target}_stub{end} {places[at]} 0" for target, places in stubs for end, at in ends]


def facts(folder: Path) -> list[str]:
    name = next(path.name for path in folder.glob("subject.*") if path.suffix in (".dll", ".dylib", ".so"))
    is_macos = name.endswith(".dylib")
    headers = run(folder, f"llvm-objdump-19 -p {name}" if is_macos
                  else f"llvm-readobj-19 --file-headers --notes --coff-debug-directory {name}")
    base = int(field(r"ImageBase: (\w+)", headers) or "0", 16)
    rows = re.findall(r"^ (\w+) (.{35})", run(folder, f"llvm-objdump-19 -s -j .text -j __text {name}"), re.M)
    start, code = int(rows[0][0], 16), bytes.fromhex("".join(row[1] for row in rows))

    lines = [f"id {identity(headers)}"] if identity(headers) else []
    lines += [f"place {probe[1].decode()} {start - base + probe.start()} {probe[2].decode()}"
              for probe in re.finditer(rb"<<(\w+) (\d+)>>", code)]
    lines += [] if name.endswith(".dll") else stub_places(folder, name)
    asked = "".join(f"{address:#x}\n" for address in range(start, start + min(len(code), 4096)))
    for answer in map(json.loads, run(folder, f"llvm-symbolizer-19 --output-style=JSON -e {name}", asked).splitlines()):
        if answer["Symbol"][0]["Line"] != 0:
            numbers = " ".join(str(frame["Line"]) for frame in reversed(answer["Symbol"]))
            lines.append(f"lines {int(answer['Address'], 16) - base} {numbers}")
    return lines


def main() -> None:
    top = Path(sys.argv[1])
    shutil.rmtree(top, ignore_errors=True)
    for name, script in BUILDS.items():
        folder = top / name
        shutil.copytree(SOURCES, folder)
        run(folder, script + "; rm -f *.o *.lib")
        (folder / "facts").write_text("\n".join(facts(folder)) + "\n")
    (top / "done").touch()


if __name__ == "__main__":
    main()
