"""The built completions, in the real shells."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.cli.help import commands, options_of
from tests.cli.terminal import Terminal, on_terminal
from tests.library.subjects import BUILD, DEADLINE_S, HostTest
from tests.support.profilers import Command

SHARE, NESTED_SHARE = BUILD / "share", BUILD / "tests/cli/share"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
FILES = {"one.strobo", "two words.strobo", "symbols"}


class Completing(HostTest):
    """Each shell also knows a program `profiled-app`, whose one argument is `own-word`."""

    shell = ""

    def start(self, share: Path) -> None:
        raise NotImplementedError

    def offers(self, line: str) -> list[str]:
        raise NotImplementedError

    def setUp(self) -> None:
        if not shutil.which(self.shell):
            self.skipTest(f"this needs {self.shell}")
        super().setUp()
        self.work, programs = self.folder / "work", self.folder / "bin"
        for folder in (self.work / "symbols", programs):
            folder.mkdir(parents=True)
        for name in ("one.strobo", "two words.strobo"):
            (self.work / name).touch()
        for name in ("strobo", "profiled-app"):
            (programs / name).touch(0o755)
        self.variables = {"PATH": f"{programs}:{os.environ['PATH']}", "TERM": "dumb"}
        self.variables |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.folder))

    def check(self, expected: dict[str, set[str]]) -> None:
        for line, words in expected.items():
            with self.subTest(line):
                self.assertEqual({word.rstrip("/=") for word in self.offers(line)}, words)

    def test_strobo(self) -> None:
        self.start(SHARE)
        self.check({"strobo ": set(commands()), "strobo -": options_of(), "strobo sy": {"symbolize"}})
        self.check({f"strobo {command} -": options_of(command) for command in commands()})
        self.check({
            "strobo record --mode ": {"wall", "cpu", "trace"},
            "strobo run --mode ": {"wall", "cpu"},
            "strobo record --mode=c": {"--mode=cpu"},
            "strobo export one.strobo -f spee": {"speedscope"},
            "strobo record --features memory,po": {"memory,power"},
            "strobo run --runtimes no": {"node", "none"},
            "strobo ctl 12 st": {"start", "status", "stop"},
            "strobo ctl --dir symbols 12 --json sa": {"save"},
            "strobo ctl 12 save ": options_of("ctl") if self.shell == "zsh" else set(),  # It offers what is left.
            "strobo record --rate ": set(),
        })
        self.check({
            "strobo report ": FILES,
            "strobo report --sort total tw": {"two words.strobo"},
            "strobo report --markers saved o": {"one.strobo"},
            "strobo report --markers --js": {"--json"},
            "strobo diff one.strobo ": FILES,
            "strobo record -o ": FILES,
            "strobo report --symbol-dir ": {"symbols"},
        })
        self.check({
            "strobo record -- profiled-": {"profiled-app"},
            "strobo record --rate 99 profiled-": {"profiled-app"},
            "strobo record -o report -- profiled-app ": {"own-word"},
            "strobo run --mode=cpu --dir a:b -- profiled-app ": {"own-word"},
            "strobo record profiled-app --mode ": {"own-word"},
            "strobo record -- strobo ctl 12 pa": {"pause"},
        })

    def test_nested_commands(self) -> None:
        self.start(NESTED_SHARE)
        self.check({
            "strobo ": {"outer"},
            "strobo outer ": {"inner", "beside"},
            "strobo outer inner --": {"--depth"},
            "strobo outer inner --depth 3 ": {"up", "down"},
        })


class Interactive(Completing):
    """Ctrl-T puts all the offers on the line, which is then made a command that writes its words to a file."""

    terminal: Terminal

    def open(self, argv: list[str], setup: str) -> None:
        stack = ExitStack()
        self.addCleanup(stack.close)
        self.terminal = stack.enter_context(on_terminal(Command(argv, self.variables), self.work))
        self.terminal.type("""show() { printf '%s\\n' "$@" >~/words; echo "is" "shown"; }\n""")
        self.terminal.type(f"{setup}; show\n")
        self.terminal.read(until="is shown")

    def offers(self, line: str) -> list[str]:
        self.terminal.type(f"{line}\x14\x01show \n")
        shown = self.terminal.read(until="is shown")
        self.assertNotRegex(shown, r"bash: |_\w+:\d+:|_arguments:", "the shell complains")
        return (self.folder / "words").read_text().splitlines()[line.count(" "):]


class Bash(Interactive):
    shell = "bash"

    def start(self, share: Path) -> None:
        if not BASH_COMPLETION.exists():
            self.skipTest("this needs bash-completion")
        self.variables["XDG_DATA_DIRS"] = str(share)
        self.open(["bash", "--norc"], f"""source {BASH_COMPLETION}; complete -W own-word profiled-app; """
                                      """bind '"\\C-t": insert-completions'""")


class Zsh(Interactive):
    shell = "zsh"

    def start(self, share: Path) -> None:
        self.open(["zsh", "-f"], f"fpath+=({shlex.quote(str(share))}/zsh/site-functions); "
                                 "autoload compinit; compinit -uD; compdef 'compadd own-word' profiled-app; "
                                 "all() { _main_complete; compstate[insert]=all }; "
                                 "zle -C all complete-word all; bindkey -e '^T' all")


class Fish(Completing):
    shell = "fish"

    def start(self, share: Path) -> None:
        self.variables["XDG_DATA_DIRS"] = str(share)

    def offers(self, line: str) -> list[str]:
        script = "complete -c profiled-app -f -a own-word; complete -C $argv[1]"
        done = subprocess.run(["fish", "-c", script, line], env=os.environ | self.variables, cwd=self.work,
                              capture_output=True, text=True, timeout=DEADLINE_S)
        self.assertEqual(done.stderr, "")
        return [offer.partition("\t")[0] for offer in done.stdout.splitlines()]
