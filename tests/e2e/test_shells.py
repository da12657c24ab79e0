"""The completions, man pages and systemd units, in the programs that read them."""
import contextlib
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

from harness import PATIENCE, SOUK, GridTest
from installation import BUILD, SOURCE, call

COMPLETIONS = SOURCE / "deploy/completions"
# What is typed before a tab, and the last word after it.
CASES = {"souk snakem": "snakemake", "souk run --each-r": "--each-row", "souk sim rou": "routing",
         "souk sim reserve --policy=st": "--policy=strict", "souk logs la": "last",
         "souk drain b": "b$(id):x", "souk backup tab": "table.csv",
         "souk run --each-row=tab": "--each-row=table.csv", "souk run -- sha512s": "sha512sum"}


class Completions(GridTest):
    def setUp(self):
        super().setUp()
        self.own = self.node("b$(id):x", directory=self.root / "state")
        (self.work / "table.csv").touch()
        self.env = {"PATH": f"{Path(SOUK).parent}:/usr/bin:/bin", "HOME": str(self.root), "TERM": "xterm",
                    "SOUK_DIR": str(self.own.directory)}

    def type_into(self, shell, setup):
        """Returns the last word that each line had when it was run."""
        keyboard, terminal = pty.openpty()
        self.children.append(subprocess.Popen(shell, stdin=terminal, stdout=terminal, stderr=terminal,
                                              cwd=self.work, env=self.env, start_new_session=True))
        os.close(terminal)
        note = 'note() { printf "%s\\n" "${@: -1}" >> words; }'
        go_to_start = "\x01"
        lines = [setup, note, *(f"{typed}\t{go_to_start}note " for typed in CASES), "exit", ""]
        with open(keyboard, "r+b", buffering=0) as keys, contextlib.suppress(OSError):
            keys.write("\n".join(lines).encode())
            keys.read()
        self.children[-1].wait(PATIENCE)
        return self.lines_of("words")

    def test_bash(self):
        self.assertEqual(self.type_into(["bash", "--norc"], f". {COMPLETIONS}/souk.bash"), [*CASES.values()])

    def test_zsh(self):
        setup = f"fpath=({COMPLETIONS} $fpath); autoload compinit; compinit -u -D; bindkey -e"
        self.assertEqual(self.type_into(["zsh", "-f"], setup), [*CASES.values()])

    def test_fish(self):
        script = f"source {COMPLETIONS}/souk.fish; for typed in $argv; complete -C $typed | head -1; end"
        offered = call("fish", "--no-config", "-c", script, *CASES, cwd=self.work, env=self.env)
        self.assertEqual([line.split("\t")[0] for line in offered.splitlines()], [*CASES.values()])

    def test_candidates_follow_the_line_so_far_and_need_no_grid(self):
        def offered(*words):
            return re.findall(r"^[^\t\n]+", self.client("none").text("--complete", *words), re.M)

        self.own.submit("--", "true")
        self.assertEqual(offered("--dir", self.own.directory, "cancel", "1", ""), ["nothing", "last", "1"])
        self.assertEqual(offered("cancel", ""), ["nothing", "last"])
        self.assertEqual(offered("logs", "1", ""), ["nothing"])
        self.assertEqual(offered("run", "--env", "A", "--env-all", "--env"), ["nothing", "--env"])
        self.assertEqual(offered("run", "grep", "--"), ["files"])
        self.assertEqual(offered("node", "--backg"), ["nothing"])


class Manuals(GridTest):
    def test_the_pages_hold_every_command_and_option_of_the_help(self):
        for page in (BUILD / "deploy/souk.1", BUILD / "deploy/souk-sim.1"):
            program = page.stem.split("-")[1:]
            text = call("man", "--warnings=w", "-l", page, env={"PATH": "/usr/bin:/bin"})
            self.assertNotIn("warning:", text)
            sections = dict(re.findall(r"^   souk (?:sim )?([a-z]+) \[(.*?)(?=^ {0,3}\S)", text, re.M | re.S))
            commands = re.findall(r"^  ([a-z]+) ", call(SOUK, *program, "--help"), re.M)
            self.assertEqual(list(sections), commands)
            for command in commands:
                options = re.findall(r"^  (--[a-z-]+)", call(SOUK, *program, command, "--help"), re.M)
                listed = re.findall(r"^ {7}(--[a-z-]+)", sections[command], re.M)
                self.assertLessEqual(set(options) - {"--dir"}, set(listed), command)


class Units(GridTest):
    def test_systemd_finds_no_fault_in_them(self):
        for manager in ("system", "user"):
            folder = shutil.copytree(SOURCE / "deploy/systemd" / manager, self.root / manager)
            shutil.copy(SOURCE / "deploy/systemd/souk.slice", folder)
            # The program is not installed where systemd looks.
            unit = folder / "souk.service"
            unit.write_text(unit.read_text().replace("ExecStart=souk", f"ExecStart={SOUK}"))
            env = {"PATH": "/usr/bin:/bin", "XDG_RUNTIME_DIR": str(self.root), "HOME": str(self.root)}
            said = call("systemd-analyze", f"--{manager}", "--man=no", "verify", *folder.iterdir(), env=env)
            self.assertNotIn("souk", said)
