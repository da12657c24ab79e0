"""Tasks and jobs' homes move between nodes."""
import signal

import processes
from harness import HOLD, PATIENCE, GridTest, numbered_lines, shell, wait_until

# Prints 1, 2, 3 and so on until released, through any number of checkpoints, and notes where each part ran.
COUNTER = shell("""
trap 'asked=yes' TERM
count=0
[ ! -e "$SOUK_CHECKPOINT/count" ] || read count < "$SOUK_CHECKPOINT/count"
echo $SOUK_NODE $count >> parts
while :; do
  count=$((count + 1)); echo $count
  [ -z "$asked" ] || { echo $count > "$SOUK_CHECKPOINT/count"; exit 85; }
  [ ! -e go ] || { echo $count > total; exit 0; }
  sleep 0.05
done""")


class Checkpoints(GridTest):
    def setUp(self):
        super().setUp()
        self.home, self.first = self.grid("a", options=["--lease", "3s"])

    def start_counter(self, *options):
        job = self.home.submit(*options, *COUNTER)
        wait_until(lambda: self.lines_of("parts"), "the task runs")
        self.node("b", join=self.home)
        return job

    def assert_goes_on_at_b(self, job):
        part = wait_until(lambda: [line for line in self.lines_of("parts") if line[0] == "b"], "it runs on b")
        self.assertNotEqual(part[0], "b 0")
        self.release()
        self.home.souk("wait", job)
        self.assertEqual(self.home.logs(job), numbered_lines(int(self.lines_of("total")[0])))
        self.assertEqual(self.home.column(job, "node"), ["b"])

    def test_a_drained_task_finishes_on_another_node_from_where_it_was(self):
        job = self.start_counter("--checkpoint")
        self.home.souk("drain", "a", "--wait")
        self.assert_goes_on_at_b(job)

    def test_sigterm_checkpoints_a_nodes_tasks(self):
        job = self.start_counter("--checkpoint")
        self.first.stop()
        self.assert_goes_on_at_b(job)

    def test_a_task_that_moves_takes_the_lease_of_its_new_node(self):
        home = self.node("far", "--lease", "1d", cpus=0)
        self.node("long", "--lease", "1d", join=home)
        job = home.submit("--checkpoint", *shell(f"trap 'exit 85' TERM; touch on.$SOUK_NODE; {HOLD}"))
        self.await_file("on.long")
        short = self.node("short", "--lease", "1s", join=home)
        home.souk("drain", "long", "--wait")
        self.await_file("on.short")
        short.kill()
        self.release()
        home.souk("resume", "long")
        home.souk("wait", job)

    def test_periodic_checkpoints_survive_kill_9(self):
        job = self.start_counter("--checkpoint-every", "1s")
        wait_until(lambda: len(self.lines_of("parts")) > 2, "checkpoints were taken")
        self.first.kill()
        self.assert_goes_on_at_b(job)

    def test_a_large_checkpoint_keeps_its_folders_links_and_modes(self):
        job = self.home.submit("--checkpoint", *shell(f"""cd "$SOUK_CHECKPOINT"
            if [ -e sum ]; then [ -d empty -a -L link -a -x deep/big ] && sha1sum -c sum; exit; fi
            mkdir deep empty; head -c 20000000 /dev/urandom > deep/big; chmod +x deep/big; ln -s deep/big link
            sha1sum link > sum; trap 'exit 85' TERM; touch {self.work}/ready; sleep 999 & wait"""))
        self.await_file("ready")
        self.node("b", join=self.home)
        self.home.souk("drain", "a", "--wait")
        self.home.souk("wait", job)
        self.assertEqual(self.home.logs(job), b"link: OK\n")

    def test_an_outbid_task_moves_to_a_cheaper_node(self):
        job = self.start_counter("--checkpoint", "--bid", 1)
        self.home.submit("--bid", 100, "--require", "name=a", "sleep", 999)
        self.assert_goes_on_at_b(job)


class Drains(GridTest):
    def test_drain_waits_for_a_task_that_cannot_checkpoint_and_resume_undoes_it(self):
        home, _ = self.grid("a")
        job = home.submit(*shell(HOLD))
        self.await_start(job)
        drain = home.popen("drain", "a", "--wait")
        home.await_state("a", "draining")
        self.assertRegex(home.souk("submit", "true").stderr, "waits.*a is draining")
        self.release()
        self.assertEqual(drain.wait(PATIENCE), 0)
        self.assertEqual((home.states()["a"], home.column(job, "attempts")), ("drained", [1]))
        self.assertIn("souk resume a", home.text("explain", "last"))
        self.assertNotIn("add a node", home.text("explain", "last"))
        self.assertIn("a is on sale", home.souk("resume", "a").stderr)
        home.souk("wait", "last")

    def test_a_drained_node_stays_drained_after_a_restart(self):
        home, worker = self.grid("a")
        home.souk("drain", "a", "--wait")
        worker.kill()
        self.assertIn(worker.start().states()["a"], ["draining", "drained"])

    def test_drain_now_and_sigterm_stop_tasks_without_using_a_retry(self):
        home, first = self.grid("a")
        job = home.submit(*shell(f"echo $SOUK_NODE >> nodes; {HOLD}"))
        task = self.await_start(job)
        second = self.node("b", join=home)
        home.souk("drain", "a", "--now", "--wait")
        self.assertFalse(processes.is_alive(task))
        wait_until(lambda: self.lines_of("nodes") == ["a", "b"], "the task runs on b")
        second.stop()
        self.release()
        home.souk("resume", "a")
        home.souk("wait", job)
        self.assertEqual(self.lines_of("nodes"), ["a", "b", "a"])

    def test_a_job_and_its_waiting_client_outlive_their_drained_home(self):
        home, worker, other = self.grid("a", "b")
        old = home.finish("echo", "old")
        client = home.popen("run", "--array", "1-200",
                            *shell(f"echo $SOUK_TASK; [ $SOUK_TASK != 50 ] || {{ {HOLD}; }}"))
        self.assertEqual(client.stdout.readline(), b"1\n")
        self.await_start(2, 50)
        worker.refuses(1, "home of jobs", "remove", "home")
        home.souk("drain", "home", "--wait")
        self.assertIn(home.json("status", 2)["home"], ["a", "b"])
        self.assertEqual(len(home.json("status")), 2)
        home.stop()
        self.release()
        self.assertEqual((b"1\n" + client.stdout.read(), client.wait()), (numbered_lines(200), 0))
        for node in [worker, other]:
            self.assertEqual(node.logs("2@home"), numbered_lines(200))
        self.assertEqual(set(worker.column("2@home", "attempts")), {1})
        worker.souk("remove", "home")
        self.assertEqual(worker.logs(f"{old}@home"), b"old\n")

    def test_a_job_that_moved_to_a_node_that_is_down_names_that_node(self):
        home, worker = self.grid("a")
        job = home.finish("true")
        home.souk("drain", "home", "--wait")
        worker.kill()
        home.refuses(3, "node a, does not answer", "status", job)

    def test_waiting_for_a_job_whose_home_was_removed_ends(self):
        home, worker = self.grid("a", options=["--lease", "2s"])
        task = self.await_start(home.submit(*shell(HOLD)))
        worker.souk("remove", "home", "--force")
        self.assertIn("job 1@home is gone", worker.souk("wait", "1@home", status=1).stderr)
        wait_until(lambda: not processes.is_alive(task), "its task is gone")

    def test_remove_waits_for_a_slow_node_to_say_that_it_is_the_home_of_jobs(self):
        home, worker = self.grid("a")
        home.finish("true")
        home.process.send_signal(signal.SIGSTOP)
        removal = worker.popen("remove", "home")
        self.assertIn(b"waiting for home", removal.stderr.readline())
        home.process.send_signal(signal.SIGCONT)
        self.assertIn(b"is the home of jobs", removal.stderr.read())
        self.assertEqual((removal.wait(), worker.states()["home"]), (1, "up"))

    def test_a_lost_node_is_removed_with_a_word_on_its_jobs(self):
        home, lost, _ = self.grid("a", "b")
        self.assertEqual(home.souk("remove", "b").stderr, "souk: b is removed\n")
        lost.kill()
        self.assertIn("a is removed; any jobs whose home it was", home.souk("remove", "a").stderr)
        self.assertEqual(home.states(), {"home": "up"})

    def test_the_tasks_of_a_removed_node_run_elsewhere(self):
        home, _ = self.grid("a", options=["--lease", "2s"])
        job = home.submit(*shell(f"[ $SOUK_NODE = b ] || {{ {HOLD}; }}"))
        task = self.await_start(job)
        self.node("b", join=home)
        home.souk("remove", "a")
        home.souk("wait", job)
        wait_until(lambda: not processes.is_alive(task), "the first attempt is gone")
