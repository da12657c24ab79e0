"""kill -9, of any node at any time."""
import os
import random
import time

import processes
from harness import HOLD, GridTest, numbered_lines, shell, wait_until

SHORT_LEASE = ["--lease", "2s"]


class Crashes(GridTest):
    def test_a_job_survives_kill_9_of_its_home_right_after_submission(self):
        home, _ = self.grid("a")
        client = home.popen("submit", "--array", "1-200", "--", "echo", "%{task}")
        job = client.stdout.readline().decode().strip()
        home.kill()
        home.start()
        home.souk("wait", job)
        self.assertEqual(home.logs(job), numbered_lines(200))

    def test_a_task_and_a_waiting_client_carry_on_through_a_restart_of_the_home(self):
        home, _ = self.grid("a")
        client = home.popen("run", *shell(f"echo before; {HOLD}; echo after"))
        self.assertEqual(client.stdout.readline(), b"before\n")
        home.kill()
        home.start()
        self.release()
        self.assertEqual((client.stdout.read(), client.wait()), (b"after\n", 0))
        self.assertEqual(home.column(1, "attempts"), [1])

    def test_a_lost_node_costs_its_unstarted_tasks_nothing(self):
        home, worker = self.grid("a", options=SHORT_LEASE)
        job = home.submit("--array", "1-300", *shell(f"[ $SOUK_NODE$SOUK_TASK != a100 ] || {{ {HOLD}; }}"))
        wait_until(lambda: home.column(job, "state")[98:100] == ["done", "running"], "task 100 runs")
        worker.kill()
        self.node("b", join=home)
        home.souk("wait", job)
        self.assertEqual(home.column(job, "attempts"), [1] * 99 + [2] + [1] * 200)
        home.await_state("a", "lost")

    def test_a_task_that_keeps_killing_its_node_is_failed_and_the_rest_finish(self):
        home, worker = self.grid("a")
        (self.work / "pid").write_text(str(worker.process.pid))
        job = home.submit("--array", "1-5", *shell(
            "[ $SOUK_TASK != 3 ] || { until kill -9 $(cat pid); do sleep 0.01; done; sleep 999; }"))

        def has_failed():
            if worker.process.poll() is not None:
                (self.work / "pid").unlink()
                (self.work / ".pid").write_text(str(worker.start().process.pid))
                (self.work / ".pid").rename(self.work / "pid")
            return home.json("status", job)["state"] == "failed"
        wait_until(has_failed, "the job has failed")
        self.assertEqual(home.column(job, "reason"), [None, None, "node-lost", None, None])


class RandomCrashes(GridTest):
    def test_twenty_kills_leave_exactly_one_right_result_for_each_of_20000_tasks(self):
        seed = int(os.environ.get("SOUK_TEST_SEED", 1))
        chance = random.Random(seed)
        nodes = self.grid("a", "b", "c", options=SHORT_LEASE, cpus=2)
        home = nodes[0]
        job = home.submit("--array", "1-20000", *shell("echo $SOUK_TASK $((SOUK_TASK * SOUK_TASK))"))
        victims = chance.sample(nodes * 5, 20)
        for victim, progress in zip(victims, sorted(chance.sample(range(15_000), 20))):
            home.await_count(job, "done", progress)
            victim.kill()
            time.sleep(chance.choice([0, 0, 0.05, 0.2]))
            victim.start()
        home.souk("wait", job, patience=300)
        self.assertTrue(home.logs(job).decode() == "".join(f"{n} {n * n}\n" for n in range(1, 20_001)))
        reruns = sum(home.column(job, "attempts")) - 20_000
        print(f"seed {seed}: {reruns} attempts were lost")
        for node in nodes:
            node.stop()
        wait_until(lambda: not processes.descendants(), "every process is gone")
