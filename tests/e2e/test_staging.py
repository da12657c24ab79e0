"""Files that travel to tasks, between them and back."""
import hashlib
import random
import shutil
from pathlib import Path

from harness import HOLD, GridTest, shell
from hosts import network
from test_workflows import LISTEN, write_flow


def received_by(host):
    lines = Path(f"/proc/{host.pid}/net/dev").read_text().splitlines()
    return next(int(line.split(":")[1].split()[0]) for line in lines if "eth0:" in line)


class Staging(GridTest):
    def setUp(self):
        super().setUp()
        self.home, _ = self.grid("a")

    def write(self, name, text="", mode=0o644):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)

    def test_files_directories_and_globs_go_and_come_back_with_their_permissions(self):
        self.write("tool", "#!/bin/sh\nfind . -type f -printf '%p %m\\n' | sort\n"
                   "mkdir -p out/deep; cp -p tool data/sub/key out/deep; touch 1.png 1.tmp", 0o750)
        self.write("data/sub/key", "secret", 0o600)
        for name in ["a b.txt", "left.out"]:
            self.write(name)
        job = self.home.finish("--stage-in", "tool", "--stage-in", "data", "--stage-in", "*.txt",
                               "--stage-out", "out", "--stage-out", "*.png", "./tool")
        self.assertEqual(self.home.logs(job), b"./a b.txt 644\n./data/sub/key 600\n./tool 750\n")
        modes = {path.name: path.stat().st_mode & 0o777 for path in (self.work / "out/deep").iterdir()}
        self.assertEqual(modes, {"tool": 0o750, "key": 0o600})
        self.assertEqual([path.name for path in self.work.glob("1.*")], ["1.png"])

    def test_each_task_gets_only_the_file_that_its_line_names(self):
        names = ["[ab]*", "a b; $(x)", "ax"]
        for name in names:
            self.write(name)
        job = self.home.finish("--each-line", "-", "--stage-in", "%{line}", "ls",
                               stdin="\n".join(names).encode())
        self.assertEqual(self.home.logs(job).decode().splitlines(), names)

    def test_a_task_that_changes_its_input_changes_nobody_elses(self):
        self.write("input", "first\n")
        job = self.home.finish("--array", "1-3", "--stage-in", "input",
                               *shell("cat input; echo x >>input"))
        self.assertEqual((self.home.logs(job), self.lines_of("input")), (b"first\n" * 3, ["first"]))

    def test_a_missing_input_is_refused_at_submission(self):
        self.write("in-1")
        self.home.refuses(2, "no 'in-2' to stage in for task 2", "submit", "--array", "1-2", "--stage-in",
                          "in-%{task}", "true")
        self.assertEqual(self.home.json("status"), [])

    def test_a_missing_output_fails_its_task_by_name(self):
        job = self.home.finish("--array", "1-2", "--stage-out", "out-%{task}", "touch", "out-1", status=1)
        self.assertEqual(self.home.column(job, "reason"), [None, "missing-output"])
        self.assertIn("out-2", self.home.column(job, "detail")[1])
        self.assertTrue((self.work / "out-1").exists())

    def test_an_output_with_holes_beyond_the_disks_size_fails_its_task(self):
        size = 2 * shutil.disk_usage(self.root).total
        job = self.home.finish("--stage-out", "out", "--", "truncate", "-s", size, "out", status=1)
        self.assertEqual(self.home.column(job, "state"), ["failed"])

    def test_outputs_land_only_inside_the_directory(self):
        for path in ["../out", self.root / "out", "%{line}"]:
            self.home.refuses(2, "not inside the job's directory", "submit", "--each-line", "-",
                              "--stage-out", path, "true", stdin=b"a/../../out")
        (self.root / "elsewhere").mkdir()
        (self.work / "link").symlink_to(self.root / "elsewhere")
        self.home.finish("--stage-out", "link/out", *shell("mkdir link; touch link/out"), status=1)
        self.assertEqual(list((self.root / "elsewhere").iterdir()), [])

    def test_fetch_brings_outputs_to_a_user_who_was_away(self):
        job = self.home.submit("--array", "1-2", "--stage-out", "out-%{task}",
                               *shell("seq %{task} > out-%{task}"))
        self.home.await_count(job, "done", 2)
        for path in self.work.iterdir():
            path.unlink()
        self.home.souk("fetch", job)
        self.assertEqual((self.lines_of("out-1"), self.lines_of("out-2")), (["1"], ["1", "2"]))


class Transfers(GridTest):
    def test_an_input_of_a_hundred_tasks_crosses_the_wire_once_for_each_node(self):
        size = 16 << 20
        content = random.Random(1).randbytes(size)
        (self.work / "input").write_bytes(content)
        hub, *hosts = network(self, "hub", "first", "second")
        home = self.node("home", *LISTEN, cpus=0, prefix=hub.prefix)
        for host in hosts:
            self.node(host.name, *LISTEN, cpus=2, join=home, prefix=host.prefix)
        job = home.finish("--array", "1-100", "--stage-in", "input", "md5sum", "input")
        self.assertEqual(home.logs(job).decode(), f"{hashlib.md5(content).hexdigest()}  input\n" * 100)
        busy = set(home.column(job, "node"))
        self.assertEqual({round(received_by(host) / size) for host in hosts if host.name in busy}, {1})

    def test_a_file_whose_only_holder_is_killed_is_made_again(self):
        home = self.node("home", "--lease", "3s", cpus=0)
        holder = self.node("a", "--label", "role=maker", join=home)
        self.node("b", join=home)
        job = home.submit(write_flow(
            self, {"name": "make", "shell": "seq 1000000 > big", "outputs": ["big"], "require": "role=maker"},
            {"name": "gate", "needs": ["make"], "shell": HOLD, "require": "name=b"},
            {"name": "use", "needs": ["gate"], "shell": "wc -l < big", "inputs": ["big"],
             "require": "name=b"}))
        self.await_start(job)
        holder.kill()
        self.node("c", "--label", "role=maker", join=home)
        self.release()
        home.souk("wait", job)
        self.assertEqual(home.logs(job, "--task", "use"), b"1000000\n")

    def test_a_guests_files_go_through_a_sandbox_and_follow_their_home_when_it_drains(self):
        home, other = self.grid("a")
        ada = self.user("ada", home)
        (self.work / "in").write_text("text\n")
        (self.work / "out").mkdir()
        other.souk("drain", "a", "--wait")
        job = ada.submit("--stage-in", "in", "--stage-out", "out/copy", *shell("mkdir out; cp in out/copy"))
        (self.work / "in").unlink()
        other.souk("resume", "a")
        home.souk("drain", "home", "--wait")
        home.stop()
        ada.souk("wait", job)
        self.assertEqual(self.lines_of("out/copy"), ["text"])

    def test_files_reach_and_leave_workers_that_can_only_dial_out(self):
        hub, *hosts = network(self, "hub", "first", "second")
        home = self.node("home", *LISTEN, cpus=0, prefix=hub.prefix)
        for host in hosts:
            self.node(host.name, join=home, prefix=host.prefix)
        content = random.Random(2).randbytes(5 << 20)
        (self.work / "in").write_bytes(content)
        home.finish(write_flow(
            self, {"name": "a", "shell": "cp in mid", "inputs": ["in"], "outputs": ["mid"],
                   "require": "name=first"},
            {"name": "b", "shell": "cp mid out", "inputs": ["mid"], "outputs": ["out"],
             "require": "name=second"}))
        self.assertTrue((self.work / "out").read_bytes() == content)
