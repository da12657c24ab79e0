"""What a node sells, how it holds tasks to that, and how its owner takes it back. GPUs are mocked."""
import os
import subprocess
import unittest
import venv
from pathlib import Path

import processes
from harness import HOLD, GridTest, shell, wait_until

MIB = 2 ** 20
# Holds so many MiB in so many processes, which share them, until the test calls release().
HOG = """
import os, sys, time
held = b"x" * (int(sys.argv[1]) << 20)
for _ in range(int(sys.argv[2]) - 1):
    if os.fork() == 0:
        break
open("holds." + os.environ["SOUK_JOB"], "w")
while not os.path.exists("go"):
    time.sleep(0.05)
"""
SHOW_GPUS = 'echo "[$CUDA_VISIBLE_DEVICES]" > gpus.$SOUK_JOB.$SOUK_TASK; '


def hog(mebibytes, sharers=1):
    return ["--", "python3", "-c", HOG, mebibytes, sharers]


def sleepers():
    return [pid for pid in processes.descendants() if processes.status_of(pid).get("Name") == "sleep"]


class Resources(GridTest):
    def test_a_node_sells_what_it_is_allowed_less_headroom(self):
        batch = {"SLURM_JOB_ID": "1", "SLURM_MEM_PER_NODE": "4000", "CUDA_VISIBLE_DEVICES": "0"}
        home = self.client(prefix=["taskset", "-c", min(os.sched_getaffinity(0))])
        home.souk("up", env=batch)
        self.assert_has(home.json("nodes")[0], cpus=1, mem=3600 * MIB, gpus=["0"])

    def test_a_task_over_its_memory_says_so_and_finishes_when_retried_with_more(self):
        home = self.node("a", "--mem", "150M")
        job = home.finish("--mem", "40M", *hog(60), status=1)
        self.assertRegex(home.column(job, "detail")[0], r"limit was 40 MiB and its peak \d\d MiB$")
        self.assertEqual(home.column(job, "reason"), ["out-of-memory"])
        self.release()
        home.souk("retry", job, "--mem", "100M", "--wait")

    def test_tasks_without_a_limit_share_the_node_and_only_the_largest_is_ended(self):
        home = self.node("a", "--mem", "150M", cpus=3)
        modest = home.submit(*hog(50, sharers=4))
        self.await_file(f"holds.{modest}")
        for client in (home, self.user("bob", home)):
            greedy = client.finish("--scratch", *hog(110), status=1)
            self.assertEqual(client.column(greedy, "reason"), ["out-of-memory"])
            self.assertRegex(client.column(greedy, "detail")[0], r"limit was \d+ MiB and its peak \d+ MiB; ")
        self.release()
        home.souk("wait", modest)

    def test_each_gpu_goes_to_one_task_even_a_paused_one_and_others_see_none(self):
        home = self.node("a", "--gpus", "none", cpus=0)
        self.node("b", "--gpus", "0,1", cpus=4, join=home)
        job = home.submit("--gpus", 1, "--array", "1-3", *shell(SHOW_GPUS + HOLD))
        self.await_start(job, 1)
        self.await_start(job, 2)
        self.assertEqual(sorted(self.lines_of("gpus.1.1") + self.lines_of("gpus.1.2")), ["[0]", "[1]"])
        self.assertEqual(home.text("run", "--env-all", *shell("echo [${CUDA_VISIBLE_DEVICES-unset}]"),
                                   env={"CUDA_VISIBLE_DEVICES": "0"}), "[]")
        self.assertIn("2 of 2 GPUs in use", home.text("explain", job))
        self.assertIn("has 2 of the 3 GPUs", home.souk("submit", "--gpus", 3, "true").stderr)
        home.souk("pause", "b")
        self.assert_has(home.json("nodes")[1], gpus=["0", "1"], busy_gpus=2)
        home.souk("resume", "b")
        (self.work / "flow.toml").write_text('[[task]]\nname = "t"\ngpus = 2\n'
                                             'shell = "echo $CUDA_VISIBLE_DEVICES"\n')
        flow = home.submit("flow.toml")
        self.assertFalse((self.work / "gpus.1.3").exists())
        self.release()
        home.souk("wait", job, flow)
        self.assertEqual(home.logs(flow), b"0,1\n")

    @unittest.skipUnless(os.geteuid() == 0, "only root can make a mock device")
    def test_gpus_are_detected_and_a_sandbox_shows_only_its_own(self):
        mounts: list[object] = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev"]
        for minor in (0, 1):
            slot = self.root / f"driver/nvidia/gpus/0000:0{minor}:00.0"
            slot.mkdir(parents=True)
            (slot / "information").write_text(f"GPU UUID: \t GPU-f{minor}\nDevice Minor: \t {minor}\n")
            mounts += ["--dev-bind", "/dev/null", f"/dev/nvidia{minor}"]
        home = self.node("a", cpus=2, prefix=[*mounts, "--bind", self.root / "driver", "/proc/driver"])
        home.prefix = []
        self.await_start(home.submit("--gpus", 1, *shell(HOLD)))
        guest = self.user("bob", home)
        look = ["--scratch", *shell("echo $CUDA_VISIBLE_DEVICES /dev/nvidia*")]
        self.assertEqual(guest.text("run", "--gpus", 1, *look), "GPU-f1 /dev/nvidia1")
        self.assertEqual(guest.text("run", *look), "/dev/nvidia*")

    def test_a_shared_path_is_shown_read_only_under_both_of_its_names(self):
        data, link = self.root / "data", self.root / "link"
        data.mkdir()
        (data / "table").write_text("rows")
        link.symlink_to(data)
        self.client().refuses(2, "no such directory", "up", "--share-path", self.root / "none")
        home = self.node("a", "--share-path", link)
        home.refuses(2, "holds the node's keys", "up", "--dir", self.work, "--share-path", self.work)
        script = f"cat {link}/table {data}/table; touch {data}/new 2> /dev/null || echo ' only'"
        said = self.user("bob", home).text("run", "--scratch", "--needs-path", link / "table", *shell(script))
        self.assertEqual(said, "rowsrows only")

    def test_a_node_that_lacks_the_python_of_the_active_environment_is_left_out(self):
        environment = self.root / "venv"
        venv.create(environment, symlinks=True)
        home = self.node("a", prefix=["bwrap", "--dev-bind", "/", "/", "--tmpfs", environment])
        home.prefix = []
        said = home.souk("submit", "--scratch", "python3", env={"VIRTUAL_ENV": str(environment)}).stderr
        self.assertIn(f"lacks {environment}/bin/python", said)


class OwnerFirst(GridTest):
    def test_tasks_have_low_priority_whoever_runs_them_and_in_any_session(self):
        home = self.node("a", "--priority", "low", cpus=4)
        for client in (home, self.user("bob", home)):
            client.submit("--scratch", *shell("setsid sleep 1000 & sleep 1000"))
        wait_until(lambda: len(sleepers()) == 4, "the tasks run")
        for pid in sleepers():
            self.assertEqual(os.getpriority(os.PRIO_PROCESS, pid), 19)
            self.assertEqual(subprocess.check_output(["ionice", "-p", str(pid)]), b"idle\n")
            self.assertEqual(Path(f"/proc/{pid}/oom_score_adj").read_text(), "1000\n")
            session = Path(f"/proc/{pid}/autogroup")
            wait_until(lambda: not session.exists() or "nice 19" in session.read_text(), "its session is low")
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, home.process.pid), os.nice(0))

    def test_a_pause_stops_tasks_and_shows_until_it_is_ended_even_across_a_restart(self):
        home = self.node("a")
        job = home.submit(*shell(HOLD))
        task = self.await_start(job)
        self.user("bob", home).refuses(1, "only its owner", "pause", "a")
        home.souk("pause")
        wait_until(lambda: home.json("status", job)["paused"] == 1, "the job shows a paused task")
        self.assert_has(home.json("tasks", job)[0], state="running", paused=True,
                        detail="paused for the node's owner")
        self.assertIn(processes.state_of(task), "TD")
        self.assertIn("is paused by its owner", home.text("explain", job))
        home.souk("resume")
        wait_until(lambda: home.column(job, "paused") == [False], "the task goes on")
        self.release()
        home.souk("wait", job)
        self.assertEqual(home.column(job, "attempts"), [1])
        home.souk("pause")
        home.stop()
        self.assert_has(home.start().json("nodes")[0], state="up", paused=True)
        home.souk("pause", "--for", "200ms")
        home.finish("true")

    def test_work_leaves_a_paused_node_for_one_with_room(self):
        home = self.node("a", "--lease", "5s")
        job = home.submit("--checkpoint", "--array", "1-2", *shell(f"trap 'exit 85' TERM; {HOLD}"))
        self.await_start(job)
        home.souk("pause")
        self.node("b", cpus=2, join=home)
        wait_until(lambda: home.column(job, "node") == ["b", "b"], "both tasks have moved")

    def test_a_node_that_works_when_idle_waits_and_then_stops_at_a_key(self):
        terminal = self.root / "terminal"
        terminal.touch()
        # With no terminals but this one, and no figures of the load that other tests make.
        mock = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", "--bind", terminal, "/dev/tty1",
                "--ro-bind", "/dev/null", "/proc/stat", "--ro-bind", "/dev/null", "/proc/interrupts",
                "--tmpfs", "/sys"]
        home = self.node("a", "--when-idle", "1s", prefix=mock)
        home.prefix = []
        job = home.submit(*shell(HOLD))
        task = self.await_start(job)

        def is_stopped_by_typing():
            os.utime(terminal)
            return processes.state_of(task) == "T"
        wait_until(is_stopped_by_typing, "the task is stopped")
        self.release()
        home.souk("wait", job)
