"""What job options do, and what the listings say."""
import json
import os
import time

from harness import HOLD, GridTest, shell


class JobOptions(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("a", "--mem", "2G", cpus=2)

    def environment(self, *options, **variables):
        printed = self.home.text("run", *options, "--", "env", env=variables)
        return dict(line.split("=", 1) for line in printed.splitlines())

    def test_run_passes_on_both_streams_and_the_exit_status(self):
        result = self.home.souk("run", *shell("echo out; echo err >&2; exit 7"), status=7)
        self.assertEqual((result.stdout, result.stderr), (b"out\n", "err\n"))
        self.home.refuses(128 + 11, "(?i:segmentation|SIGSEGV)", "run", *shell("kill -SEGV $$"))
        self.assert_has(self.home.json("tasks", "last")[0], reason="signal", signal=11, exit_code=None)

    def test_arrays_take_steps_and_lists(self):
        printed = self.home.text("run", "--array", "20,0-10:5,5", "--", "echo", "n%{task}")
        self.assertEqual(printed.split(), ["n0", "n5", "n10", "n20"])
        self.assertEqual(self.home.logs("last", "--task", 10), b"n10\n")

    def test_each_line_gives_one_task_a_line(self):
        lines = b"\xef\xbb\xbfa b\r\n\r\n%{task} $HOME\ncaf\xe9"
        result = self.home.souk("run", "--each-line", "-", *shell('echo "$0|$SOUK_LINE"'), "%{line}",
                                stdin=lines)
        self.assertEqual(result.stdout, b"a b|a b\n%{task} $HOME|%{task} $HOME\ncaf\xe9|caf\xe9\n")

    def test_tasks_are_told_who_they_are(self):
        self.assert_has(self.environment("--array", 7, "--cpus", 2), SOUK_JOB="1", SOUK_TASK="7",
                        SOUK_NODE="a", SOUK_ATTEMPT="1", SOUK_CPUS="2", OMP_NUM_THREADS="2")

    def test_only_the_listed_variables_travel_unless_more_are_asked_for(self):
        own = {"TOKEN": "secret", "PYTHONPATH": "/library", "LANG": "C.UTF-8"}
        plain = self.environment(**own)
        self.assert_has(plain, PYTHONPATH="/library", LANG="C.UTF-8")
        self.assertNotIn("TOKEN", plain)
        self.assert_has(self.environment("--env", "TOKEN", "--env", "A=b=c", **own), TOKEN="secret", A="b=c")
        self.assert_has(self.environment("--env-all", **own), TOKEN="secret")

    def test_a_node_without_the_active_environment_or_a_needed_path_is_left_out(self):
        missing = self.root / "venv"
        for options, env in [([], {"VIRTUAL_ENV": str(missing)}), (["--needs-path", missing], {})]:
            self.assertIn(f"lacks {missing}", self.home.souk("submit", *options, "true", env=env).stderr)
            self.assertEqual(self.home.json("status", "last")["state"], "queued")
        missing.mkdir()
        self.home.souk("wait", 1, 2)

    def test_tasks_run_in_place_or_in_a_scratch_directory_that_is_removed(self):
        self.assertEqual(self.home.text("run", "pwd"), str(self.work))
        (self.work / "mine").touch()
        scratch = self.home.text("run", "--scratch", *shell("ls -A; pwd; touch litter"))
        self.assertTrue(scratch.startswith("/"), scratch)
        self.home.stop()
        self.assertFalse(os.path.exists(scratch))

    def test_output_files_are_whole_when_the_job_is_done_and_outlive_it(self):
        job = self.home.finish("--array", "1-40", "--stdout", "out/%{task}.txt", "--stderr", "%{task}.err",
                               *shell("seq $((SOUK_TASK * 1000)); echo e$SOUK_TASK >&2"))
        self.assertEqual(self.home.logs(job, "--stderr", "--task", 3), b"e3\n")
        self.home.souk("forget", job)
        self.assertEqual(len(os.listdir(self.work / "out")), 40)
        for task in range(1, 41):
            self.assertEqual(len(self.lines_of(f"out/{task}.txt")), task * 1000)
            self.assertEqual(self.lines_of(f"{task}.err"), [f"e{task}"])
        self.assertEqual(self.home.json("status"), [])
        self.assertEqual(self.home.submit("true"), "2", "a forgotten job's number is not used again")

    def test_an_output_file_that_cannot_be_written_fails_the_task(self):
        (self.work / "out1").touch()
        job = self.home.finish("--stdout", "out%{task}/text", "echo", status=1)
        self.assertIn("out1", self.home.text("status", job))

    def test_retries_run_a_failed_task_again(self):
        script = shell('echo $SOUK_ATTEMPT; [ $SOUK_ATTEMPT = 3 ]')
        self.home.finish("--retries", 1, *script, status=1)
        self.assertEqual(self.home.column("last", "attempts"), [2])
        self.assertEqual(self.home.logs(self.home.finish("--retries", 5, *script)), b"3\n")

    def test_retry_reruns_only_what_failed_with_the_new_options(self):
        job = self.home.finish("--array", "1-4",
                               *shell('echo >> ran; echo $FIX; [ "$FIX" -o $SOUK_TASK != 2 ]'), status=1)
        self.home.souk("retry", job, "--env", "FIX=yes", "--wait")
        self.assertEqual(self.home.logs(job), b"\nyes\n\n\n")
        self.assertEqual(len(self.lines_of("ran")), 5)
        self.assertIn("nothing to retry", self.home.souk("retry", job).stderr)

    def test_wait_gives_up_at_its_timeout_and_the_job_goes_on(self):
        job = self.home.submit(*shell(HOLD))
        self.home.refuses(1, "timed out", "wait", job, "--timeout", "100ms")
        self.release()
        self.home.souk("wait", job)
        self.home.souk("wait", self.home.submit("false"), job, status=1)

    def test_logs_follow_a_running_task(self):
        job = self.home.submit(*shell(f"echo early; {HOLD}; echo late"))
        follower = self.home.popen("logs", job, "--follow")
        self.assertEqual(follower.stdout.readline(), b"early\n")
        self.release()
        self.assertEqual((follower.stdout.read(), follower.wait()), (b"late\n", 0))


class Listings(GridTest):
    def test_status_and_tasks_have_the_documented_fields(self):
        home = self.node("a")
        before = time.time()
        job = home.finish("--name", "odd", "--array", "1-5", *shell("exit $((SOUK_TASK % 2 * 3))"), status=1)
        status = home.json("status", job)
        self.assert_has(status, id=1, name="odd", account="owner", home="a", state="failed", spent=0,
                        tasks=dict(total=5, queued=0, running=0, done=2, failed=3, cancelled=0))
        self.assertIn("expected_finish", status)
        self.assertEqual([(group["reason"], group["count"]) for group in status["failures"]], [("exit", 3)])
        self.assertEqual([status], home.json("status"))
        self.assertEqual(status, home.json("status", "1@a"))
        self.assertRegex(home.text("status", job), "3 tasks.*exit code 3")
        failed = home.json("tasks", job, "--state", "failed")
        self.assertEqual([task["task"] for task in failed], [1, 3, 5])
        task = failed[0]
        self.assert_has(task, state="failed", node="a", attempts=1, exit_code=3, signal=None, reason="exit")
        self.assertTrue(before <= task["started"] <= task["finished"] <= time.time(), task)
        self.assertTrue(task["max_rss"] > 100_000 and task["cpu_seconds"] < 5, task)
        self.assertEqual(len(home.text("tasks", job).splitlines()), 6)

    def test_nodes_agents_and_prices_have_the_documented_fields(self):
        home = self.node("a", "--cluster", "eu/lab1", "--mem", "1GiB", "--label", "os=linux", cpus=3)
        self.assert_has(home.json("nodes")[0], name="a", cluster="eu/lab1", state="up", cpus=3, mem=2**30,
                        gpus=[], labels={"os": "linux"}, price=0, version=home.text("--version").split()[1])
        self.assert_has(home.json("prices")[0], node="a", price=0)
        self.await_start(home.submit(*shell(HOLD)))
        agents = {agent["kind"]: agent for agent in home.json("agents")}
        self.assertEqual(set(agents), {"resource", "router", "request", "task", "bank"})
        self.assertEqual(len({agent["id"] for agent in agents.values()}), len(agents))
        self.assert_has(agents["request"], node="a", job=1, hops=0)
        self.assert_has(agents["resource"], job=None)
        for listing in ["nodes", "prices"]:
            self.assertRegex(home.text(listing), r"\na +eu/lab1 ")

    def test_odd_bytes_in_names_break_neither_json_nor_the_terminal(self):
        home = self.node("a", "--label", b"room=caf\xe9\x1b[2J")
        job = home.finish("--name", b"x\xff\x1b[2J\n\xc2\x9b\x9by", "--", b"./\xfe\x1b[2J", status=1)
        self.assertTrue(home.json("status", job)["name"].startswith("x\ufffd\x1b[2J\n"))
        self.assertIn("café 表 ✅", home.text("status", home.finish("--name", "café 表 ✅", "true")))
        for words in [["status"], ["status", job], ["tasks", job], ["nodes"], ["explain", job], ["agents"]]:
            with self.subTest(words):
                json.loads(home.text(*words, "--json"))
                self.assertNotRegex(home.text(*words), "[\x1b\x9b]")
