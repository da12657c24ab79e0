"""No process outlives its task or its node."""
import os
import signal

import processes
from harness import HOLD, GridTest, shell, wait_until

# Leaves its session and its parent, and ignores SIGTERM.
ESCAPE = """(setsid sh -c 'trap "" TERM; echo $$ > .escaped; mv .escaped escaped; exec sleep 999' &)
until [ -e escaped ]; do sleep 0.01; done"""


class Processes(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("a", "--mem", "2G")

    def escapee(self):
        return int(self.await_file("escaped").read_text())

    def test_cancel_leaves_no_descendant(self):
        job = self.home.submit("--array", "1-3", "--grace", "200ms", *shell(f"{ESCAPE}; {HOLD}"))
        family = [self.await_start(job), self.escapee()]
        self.home.souk("cancel", job)
        self.assertEqual(list(filter(processes.is_alive, family)), [])
        self.assertEqual(self.home.column(job, "state"), ["cancelled"] * 3)
        self.home.refuses(1, "cancelled", "wait", job)

    def test_a_time_limit_leaves_no_descendant(self):
        self.home.refuses(124, "time limit", "run", "--time-limit", "2s", "--grace", "200ms",
                          *shell(f"{ESCAPE}; exec sleep 999"))
        self.assertFalse(processes.is_alive(self.escapee()))
        self.assertEqual(self.home.column("last", "reason"), ["time-limit"])

    def test_a_task_that_ends_leaves_no_descendant(self):
        self.home.finish("--grace", "200ms", *shell(ESCAPE))
        self.assertFalse(processes.is_alive(self.escapee()))

    def test_an_idle_node_lets_its_keepers_go_and_makes_new_ones(self):
        keeper = int(self.home.text("run", *shell("echo $PPID")))
        wait_until(lambda: not processes.is_alive(keeper), "the keeper has gone")
        self.home.souk("run", "true")
        self.assertEqual(self.home.column("last", "attempts"), [1])

    def test_what_a_task_does_to_its_scratch_directory_never_reaches_the_next(self):
        look = "ls -A; stat -c %a .; case $SOUK_TASK in 2) touch x;; 4) chmod 777 .;; 6) rmdir $PWD;; esac"
        seen = self.home.text("run", "--scratch", "--array", "1-8", "--max-running", "1", *shell(look))
        self.assertEqual(seen.split(), ["700"] * 8)

    def test_kill_9_of_the_node_leaves_no_descendant(self):
        self.await_start(self.home.submit(*shell(f"{ESCAPE}; {HOLD}")))
        self.home.kill()
        wait_until(lambda: not processes.descendants(), "every process is gone")

    def test_kill_9_of_a_tasks_keeper_leaves_no_descendant(self):
        job = self.home.submit(*shell(f"[ $SOUK_ATTEMPT = 1 ] || exit 0; {ESCAPE}; {HOLD}"))
        family = [self.await_start(job), self.escapee()]
        os.kill(int(processes.status_of(family[0])["PPid"]), signal.SIGKILL)
        wait_until(lambda: not any(map(processes.is_alive, family)), "the task is gone")
        self.home.souk("wait", job)

    def test_a_task_killed_for_memory_gives_its_limit_and_peak_and_can_be_retried(self):
        hog = "import os, time\nkept = b'x' * (200 << 20)\nwhile not os.path.exists('go'): time.sleep(0.05)"
        self.home.refuses(137, "memory", "run", "--mem", "50M", "--", "python3", "-c", hog)
        task = self.home.json("tasks", "last")[0]
        self.assertEqual(task["reason"], "out-of-memory")
        self.assertGreater(task["max_rss"], 50 << 20)
        self.assertRegex(task["detail"], r"(?=.*limit)(?=.*\b50 ?M)(.*?\d ?M){2}")
        self.release()
        self.home.souk("retry", "last", "--mem", "1G", "--wait")
