"""Runs real nodes and clients in a temporary directory, and leaves nothing behind."""
import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import processes

SOUK = os.environ.get("SOUK", str(Path(__file__).resolve().parents[2] / "build/bin/souk"))
# Reached only by a test that fails.
PATIENCE = int(os.environ.get("SOUK_TEST_PATIENCE", 90))
# Shell for a task that notes its process, and then runs until the test calls release().
HOLD = 'echo $$ > .$$; mv .$$ started.$SOUK_JOB.$SOUK_TASK; until [ -e go ]; do sleep 0.05; done'


def shell(script):
    return ["--", "sh", "-c", script]


def numbered_lines(count):
    return "".join(f"{number}\n" for number in range(1, count + 1)).encode()


def wait_until(condition, what, patience=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + patience
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def as_words(arguments):
    return [word if isinstance(word, bytes) else str(word) for word in arguments]


class Node:
    """A state directory: the commands run against it, and the foreground node that may run in it."""

    def __init__(self, test, name, options=(), prefix=(), directory=None):
        self.test = test
        self.name = name
        self.options = list(options)
        self.prefix = list(prefix)
        self.directory = directory or test.root / name
        self.log = test.root / f"{name}.log"

    def popen(self, *arguments, env=None, **keywords):
        keywords = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    "cwd": self.test.work, **keywords}
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.test.root), "SOUK_DIR": str(self.directory)}
        process = subprocess.Popen(as_words([*self.prefix, SOUK, *arguments]),
                                   env={**environment, **(env or {})}, **keywords)
        self.test.children.append(process)
        return process

    def souk(self, *arguments, status=0, stdin=b"", patience=PATIENCE, **keywords):
        process = self.popen(*arguments, stdin=subprocess.PIPE, **keywords)
        out, err = process.communicate(stdin, timeout=patience)
        self.test.children.remove(process)
        if status is not None:
            self.test.assertEqual(process.returncode, status, f"souk {arguments}: {err!r}")
        return subprocess.CompletedProcess(arguments, process.returncode, out, err.decode(errors="replace"))

    def refuses(self, status, pattern, *arguments, **keywords):
        """The command must print one line that matches, on standard error, and nothing else."""
        result = self.souk(*arguments, status=status, **keywords)
        self.test.assertRegex(result.stderr, rf"\Asouk: .*({pattern}).*\n\Z")
        self.test.assertEqual(result.stdout, b"")

    def text(self, *arguments, **keywords):
        return self.souk(*arguments, **keywords).stdout.decode().strip()

    def json(self, *arguments):
        return json.loads(self.souk(*arguments, "--json").stdout.decode())

    def submit(self, *arguments, **keywords):
        return self.text("submit", *arguments, **keywords)

    def finish(self, *arguments, status=0, **keywords):
        return self.submit("--wait", *arguments, status=status, **keywords)

    def logs(self, job, *options):
        return self.souk("logs", job, *options).stdout

    def counts(self, job):
        return self.json("status", job)["tasks"]

    def column(self, job, field):
        return [task[field] for task in self.json("tasks", job)]

    def states(self):
        return {node["name"]: node["state"] for node in self.json("nodes")}

    def await_state(self, name, state):
        wait_until(lambda: self.states().get(name) == state, f"{name} is {state}")

    def await_count(self, job, state, least):
        wait_until(lambda: self.counts(job)[state] >= least, f"job {job} has {least} {state}")

    def start(self, env=None):
        with open(self.log, "ab") as log:
            offset = log.tell()
            self.process = self.popen("node", "--name", self.name, *self.options, env=env,
                                      stdout=log, stderr=log)
        wait_until(lambda: b" is up " in self.log.read_bytes()[offset:] or self.process.poll() is not None,
                   f"{self.name} has started")
        self.test.assertIsNone(self.process.poll(), self.log.read_text())
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.test.assertEqual(self.process.wait(PATIENCE), 0, self.log.read_text())


class GridTest(unittest.TestCase):
    def setUp(self):
        processes.adopt_orphans()
        self.root = Path(tempfile.mkdtemp(prefix="souk-")).resolve()
        self.work = self.root / "work"
        self.work.mkdir()
        self.children: list[subprocess.Popen] = []
        self.addCleanup(self.clean_up)

    def clean_up(self):
        processes.end_descendants()
        for child in self.children:
            with child:
                pass
        shutil.rmtree(self.root)

    def client(self, name="state", **keywords):
        return Node(self, name, **keywords)

    def node(self, name, *options, cpus=1, join=None, env=None, **keywords):
        # At low priority, tasks would wait for whatever else the machine is testing or compiling.
        priority = [] if "--priority" in options else ["--priority", "normal"]
        node = Node(self, name, ["--cpus", cpus, *priority, *options], **keywords)
        node.start({**(env or {}), **({"SOUK_JOIN": join.text("invite")} if join else {})})
        if join:
            join.await_state(name, "up")
        return node

    def user(self, name, inviter, *options, **keywords):
        """A client with no node, logged in to a new account. The options are those of `souk invite`."""
        client = Node(self, name, **keywords)
        client.souk("login", inviter.text("invite", "--user", name, *options))
        return client

    def grid(self, *workers, options=(), cpus=1):
        """A home that sells nothing, followed by the workers."""
        home = self.node("home", *options, cpus=0)
        return [home, *(self.node(name, *options, cpus=cpus, join=home) for name in workers)]

    def await_file(self, name):
        wait_until((self.work / name).exists, f"{name} exists")
        return self.work / name

    def await_start(self, job, task=1):
        """The process of a task that runs HOLD."""
        return int(self.await_file(f"started.{job}.{task}").read_text())

    def release(self):
        (self.work / "go").touch()

    def lines_of(self, name):
        path = self.work / name
        return path.read_text().splitlines() if path.exists() else []

    def assert_has(self, record, **fields):
        self.assertEqual({name: record[name] for name in fields}, fields, record)
