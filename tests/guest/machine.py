"""An emulated arm64 machine with a real kernel and no network, on which the tests' programs can run.

STROBO_GUEST names the folder with its kernel and files, which cross/arm64.sh makes. The build has the same path there
as here, and a command's folder is copied there and back, so the native `strobo` can read and name what it records.

A message is a list of texts, with a size of 8 bytes before the list and before each text. The host sends four: the
folder and the seconds allowed, the arguments, the environment, and each file's path and content. init.cpp answers
with two: the status and the outputs, and each file's path, mode and content. Before that, a test on the
machine may itself ask for the native `strobo`, with an empty message, the arguments and the files that they name.
"""

from __future__ import annotations

import atexit
import os
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

IMAGE = os.environ.get("STROBO_GUEST")
# Its time goes by instructions, at 4 ns each, so that a busy host changes nothing. qemu can then starve a second core.
# In real time it has two, which run at once, but shares of time mean little.
CORES = ["-smp", "2"] if os.environ.get("STROBO_GUEST_REAL_TIME") else ["-icount", "shift=2"]
# qemu 7.2 goes on running the old code when an SVE store, as in `memcpy`, has replaced it.
SVE = "on" if os.environ.get("STROBO_GUEST_SVE") else "off"
OFFLINE = {"DEBUGINFOD_URLS": ""}
PATIENCE_S = 900  # For the machine itself, beyond what a command is allowed.


def native_strobo() -> Path:
    """The machine's own has no LLVM, so this one reads and names."""
    assert IMAGE
    return Path(IMAGE) / "native-strobo"


def add_names(argv: Sequence[str | Path], folder: Path) -> None:
    if list(argv[1:3]) == ["record", "-o"] and (folder / argv[3]).exists():
        subprocess.run([native_strobo(), "symbolize", folder / argv[3]], env=OFFLINE, capture_output=True,
                       check=True)


class Machine:
    def __init__(self, image: Path) -> None:
        self.console = tempfile.NamedTemporaryFile(prefix="strobo-console-")
        # The architecture's own algorithm for signing pointers is many times slower to emulate.
        self.qemu = subprocess.Popen(
            ["qemu-system-aarch64", "-M", "virt", "-cpu", f"max,pauth-impdef=on,sve={SVE}", *CORES, "-m", "2048",
             "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-serial", f"file:{self.console.name}",
             "-chardev", "stdio,id=host,signal=off", "-device", "virtio-serial-device",
             "-device", "virtserialport,chardev=host", "-kernel", image / "linux", "-initrd", image / "initrd",
             "-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests"
                        " nokaslr norandmaps mitigations=off init_on_alloc=0"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self.stop)
        self.deadline = time.monotonic() + PATIENCE_S
        self.receive()

    def stop(self) -> None:
        self.qemu.kill()
        self.qemu.communicate()

    def send(self, texts: Sequence[str | Path | bytes]) -> None:
        assert self.qemu.stdin
        self.qemu.stdin.write(len(texts).to_bytes(8, "little"))
        for text in map(os.fsencode, texts):
            self.qemu.stdin.write(len(text).to_bytes(8, "little") + text)
        self.qemu.stdin.flush()

    def read(self, size: int) -> bytes:
        assert self.qemu.stdout
        data = bytearray()
        while len(data) < size:
            is_ready = select.select([self.qemu.stdout], [], [], max(self.deadline - time.monotonic(), 0))[0]
            if not is_ready or not (part := os.read(self.qemu.stdout.fileno(), min(size - len(data), 1 << 16))):
                raise SystemExit(f"the emulated machine has stopped answering:\n{Path(self.console.name).read_text()}")
            data += part
        return bytes(data)

    def receive(self) -> list[bytes]:
        def size() -> int:
            return int.from_bytes(self.read(8), "little")
        return [self.read(size()) for _ in range(size())]

    def read_for_guest(self, arguments: Sequence[bytes], files: Sequence[bytes]) -> None:
        assert reads_recordings(["strobo", os.fsdecode(arguments[0])]), arguments
        with tempfile.TemporaryDirectory(prefix="strobo-guest-") as folder:
            copies = {name: Path(folder, f"{index}.strobo") for index, name in enumerate(files[::2])}
            for name, content in zip(files[::2], files[1::2]):
                copies[name].write_bytes(content)
            done = subprocess.run([native_strobo(), *(copies.get(each, each) for each in arguments)], env=OFFLINE,
                                  cwd=folder, capture_output=True)
        self.send([str(done.returncode), done.stdout, done.stderr])

    def run(self, argv: Sequence[str | Path], variables: Mapping[str, str], folder: Path,
            deadline_s: float) -> tuple[int | None, str, str]:
        """The status as a shell gives it, or None after a hang, and the two outputs."""
        self.deadline = time.monotonic() + deadline_s + PATIENCE_S
        self.send([folder, str(int(deadline_s))])
        self.send(argv)
        self.send([f"{name}={value}" for name, value in {"PATH": "/usr/bin:/bin", **variables}.items()])
        self.send([text for path in sorted(folder.rglob("*"))
                   for text in ((bytes(path) + b"/", b"") if path.is_dir() else (bytes(path), path.read_bytes()))])
        while not (outcome := self.receive()):
            self.read_for_guest(self.receive(), self.receive())
        status, out, err = outcome
        files = self.receive()
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, mode, content in zip(map(os.fsdecode, files[::3]), files[1::3], files[2::3]):
            Path(name).mkdir() if name.endswith("/") else Path(name).write_bytes(content)
            Path(name).chmod(int(mode))
        add_names(argv, folder)
        return int(status) if status else None, out.decode(errors="replace"), err.decode(errors="replace")


@cache
def machine() -> Machine:
    """It starts when first wanted, and ends with this process."""
    assert IMAGE, "STROBO_GUEST is not set"
    return Machine(Path(IMAGE))


def reads_recordings(argv: Sequence[str | Path]) -> bool:
    return Path(argv[0]).name == "strobo" and argv[1] in ("info", "report", "export", "symbolize")


def on_host(argv: Sequence[str | Path]) -> Sequence[str | Path]:
    return [native_strobo(), *argv[1:]] if IMAGE and reads_recordings(argv) else argv
