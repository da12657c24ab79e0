"""Where and when tasks run."""
import collections

from harness import HOLD, GridTest, numbered_lines, shell, wait_until
from hosts import Host

# Fails everywhere but on the node named good.
NEEDS_GOOD_NODE = "[ $SOUK_NODE = good ] && sleep 0.02"


class Placement(GridTest):
    def test_an_array_spreads_over_two_clusters_and_gives_each_output_once_in_order(self):
        home = self.node("home", "--cluster", "hq", cpus=0)
        self.node("a", "--cluster", "eu/lab1", join=home)
        self.node("b", "--cluster", "us/lab2", join=home)
        job = home.submit("--array", "1-2000", *shell("[ -e go ] || { %s; }; echo $SOUK_TASK" % HOLD))
        home.await_count(job, "running", 2)
        travellers = [agent for agent in home.json("agents") if agent["kind"] == "task" and agent["hops"]]
        self.assertEqual({agent["node"] for agent in travellers}, {"a", "b"})
        self.release()
        home.souk("wait", job)
        self.assertTrue(home.logs(job) == numbered_lines(2000))
        self.assertEqual(set(home.column(job, "node")), {"a", "b"})

    def test_a_job_that_no_node_fits_says_why_and_starts_when_one_joins(self):
        home = self.node("a", "--mem", "1G")
        for option, value, why in [("--cpus", 4, "cpu"), ("--mem", "2G", "memory"),
                                   ("--require", "os=x", "os")]:
            self.assertRegex(home.souk("submit", option, value, "true").stderr, f"^souk: .*waits.*{why}.*\n$")
            [verdict] = home.json("explain", "last")["nodes"]
            self.assert_has(verdict, node="a", fits=False)
            self.assertIn(why, verdict["why"])
            self.assertIn(verdict["remedy"], home.text("explain", "last"))
        self.node("b", "--mem", "4G", "--label", "os=x", cpus=4, join=home)
        home.souk("wait", 1, 2, 3)

    def test_submit_soon_notices_that_the_only_fitting_node_has_died(self):
        home, worker = self.grid("a")
        self.assertEqual(home.souk("submit", "true").stderr, "")
        worker.kill()
        wait_until(lambda: "a does not answer" in home.souk("submit", "true").stderr, "submit warns", 5)

    def test_a_late_node_gets_tasks_that_another_had_taken(self):
        home, _ = self.grid("a")
        job = home.submit("--array", "1-300", *shell(f"[ $SOUK_TASK != 100 ] || {{ {HOLD}; }}"))
        self.await_start(job, 100)
        self.node("late", join=home)
        home.await_count(job, "done", 299)

    def test_an_idle_node_takes_the_tasks_behind_a_slow_one(self):
        home, *_ = self.grid("a", "b")
        job = home.submit("--array", "1-1000", *shell(f"[ $SOUK_TASK != 500 ] || {{ {HOLD}; }}"))
        home.await_count(job, "done", 999)

    def test_a_node_runs_no_more_than_its_cores_and_memory_allow(self):
        home = self.node("a", "--mem", "1G", cpus=4)
        for options in [["--cpus", 3], ["--mem", "600M"]]:
            home.finish("--array", "1-8", *options, *shell("mkdir alone && sleep 0.05 && rmdir alone"))

    def test_a_whole_node_task_starts_under_a_stream_of_small_ones(self):
        home = self.node("a", cpus=4)
        stream = home.submit("--array", "1-1000000", "--", "sleep", "0.0%{task}")
        home.await_count(stream, "done", 20)
        home.finish("--cpus", 4, "true")
        home.await_count(stream, "done", home.counts(stream)["done"] + 20)

    def test_explain_names_a_busy_node(self):
        home = self.node("a")
        self.await_start(home.submit(*shell(HOLD)))
        self.assertRegex(home.text("explain", home.submit("true")), r"waiting, for cores(.|\n)*a +is busy")


class SharedDirectories(GridTest):
    def test_a_node_that_sees_another_directory_at_the_same_path_is_left_out(self):
        other = Host(self, "other")
        # Shares the network, so that only the files differ.
        prefix = [word for word in other.prefix if word not in ("--net", "--uts")]
        other.run(f"mount -t tmpfs none {self.work}")
        home = self.node("a")
        self.node("b", join=home, prefix=prefix)
        result = home.souk("submit", "--wait", "--array", "1-50", "sleep", "0.01")
        self.assertRegex(result.stderr, "leaves out 1 node: b .*--scratch")
        self.assertEqual(set(home.column("last", "node")), {"a"})
        home.finish("--scratch", "--require", "name=b", "true")


class BadNodes(GridTest):
    def test_a_node_that_fails_every_task_is_rested(self):
        home, *_ = self.grid("good", "bad")
        job = home.submit("--array", "1-300", *shell(NEEDS_GOOD_NODE))
        wait_until(lambda: "rests" in home.text("explain", job), "the bad node rests")
        home.souk("wait", job, status=1)
        self.assertLess(home.counts(job)["failed"], 30)

    def test_a_retry_goes_to_another_node_than_the_one_that_failed(self):
        home, *_ = self.grid("bad", "good")
        home.finish("--array", "1-50", "--retries", 2, *shell(NEEDS_GOOD_NODE))

    def test_a_job_that_fails_everywhere_rests_no_node(self):
        home, *_ = self.grid("a", "b")
        failed = home.finish("--array", "1-500", "false", status=1)
        self.assertEqual(collections.Counter(home.column(failed, "reason")), {"exit": 500})
        job = home.submit("--array", "1-3", *shell(HOLD))
        self.assertNotIn("rests", home.text("explain", job))
        home.await_count(job, "running", 2)
