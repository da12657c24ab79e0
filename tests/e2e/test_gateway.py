"""Gateways on real Slurm and on a mock of HTCondor's commands, and nodes that leave by themselves."""
import os
import signal
from pathlib import Path

import processes
from harness import HOLD, PATIENCE, GridTest, Node, shell, wait_until
from slurm import Slurm

# Each keeps the queue in the file `queue` beside it, in the form that condor_q prints.
CONDOR_MOCKS = {
    "condor_status": r"printf 'Unclaimed\t6\nClaimed\t2\n'",
    "condor_q": "cat queue",
    "condor_rm": 'for id; do sed -i "/^$id\t/d" queue; done',
    "condor_submit": r"""
        cat > description
        value() { sed -n "s/^$1 = //p" description; }
        name=$(value batch_name)
        if [ -e hold ]; then printf '%s\t5\t%s\t%s\n' $$ "$name" "$(cat hold)" >> queue; exit; fi
        printf '%s\t2\t%s\tundefined\n' $$ "$name" >> queue
        ("$(value executable)"; ./condor_rm $$) > "$(value initialdir)/$(value output)" 2>&1 &""",
}


class BatchTest(GridTest):
    def gateway(self, system, *options, env, prefix=()):
        """Pilots keep their state in `self.temporary`."""
        self.temporary = self.root / "temporary"
        self.temporary.mkdir()
        self.environment = {**env, "TMPDIR": str(self.temporary)}
        return Node(self, "hpc", ["--gateway", system, *options], prefix).start(self.environment)

    def pool(self, node):
        return next(entry["gateway"] for entry in node.json("nodes") if entry["name"] == "hpc")

    def await_error(self, node, words):
        wait_until(lambda: words in (self.pool(node)["error"] or ""), f"the gateway says {words}")


class SlurmGateway(BatchTest):
    def setUp(self):
        super().setUp()
        self.slurm = Slurm(self)

    def slurm_gateway(self, *options):
        return self.gateway("slurm", "--listen", "10.0.0.1:7700", *options, env=self.slurm.environment,
                            prefix=self.slurm.login.prefix)

    def test_runs_a_job_through_a_cancelled_pilot_and_then_leaves_the_cluster(self):
        comment = "$(touch hacked); 'a' \"b\" %j"
        gateway = self.slurm_gateway("--pilots", 2, "--pilot-idle-exit", "2s", "--pilot-mem", "300M",
                                     "--batch-option", f"comment={comment}")
        # The compute host cannot dial this one, nor can this one dial it.
        home = self.node("home", cpus=0, join=gateway, prefix=self.slurm.login.prefix)
        wait_until(lambda: self.pool(home)["free_cpus"] == 4, "the free cores are known")
        self.assert_has(home.json("route")["offers"][0]["gateway"], system="slurm", cpus=4, queued=0)
        self.assertEqual(self.slurm.jobs(), [])

        job = home.submit("--array", "1-3", *shell(HOLD + "; hostname"))
        home.await_count(job, "running", 2)
        self.assertEqual(self.slurm.jobs("%k|%m"), [f"{comment}|375M"] * 2)
        public = [self.slurm.run("scontrol", "show", "job").encode()]
        public += [Path(f"/proc/{pid}/cmdline").read_bytes() for pid in self.pilot_processes()]
        scripts = [path for path in self.root.rglob("slurm_script") if b"souk1-" in path.read_bytes()]
        self.assertEqual([path.stat().st_mode & 0o077 for path in scripts], [0, 0])
        self.assertNotIn(b"souk1-", b"".join(public))

        self.slurm.run("scancel", self.slurm.jobs()[0])
        wait_until(lambda: home.states().get("hpc-p3") == "up", "another pilot has taken its place")
        self.release()
        home.souk("wait", job)
        self.assertEqual(home.logs(job), b"compute\n" * 3)
        self.assertEqual(max(home.column(job, "attempts")), 2)

        wait_until(lambda: not self.slurm.jobs(), "the pilots have left")
        self.assertEqual(home.states(), {"hpc": "up", "home": "up"})
        self.assertLessEqual(set(home.column(job, "node")), {"hpc-p1", "hpc-p2", "hpc-p3"})
        self.assertEqual(list(self.temporary.iterdir()), [])
        self.assertIsNone(self.pool(home)["error"])

    def pilot_processes(self):
        found = [pid for pid in processes.descendants() if processes.status_of(pid).get("Name") == "souk"]
        self.assertTrue(found)
        return found

    def test_knows_its_pilots_after_a_crash_and_withdraws_them_when_it_stops(self):
        # The cluster has room for one of them, so the other stays in the queue.
        gateway = self.slurm_gateway("--pilots", 2, "--pilot-cpus", 3)
        job = gateway.submit("--array", "1-2", "--cpus", 3, *shell(HOLD))
        task = self.await_start(job)
        wait_until(lambda: self.pool(gateway)["delay"] == "Resources", "the second pilot waits")
        before = self.slurm.jobs()

        gateway.kill()
        gateway.start(self.environment)
        self.assert_has(self.pool(gateway), running=1, queued=1)
        gateway.await_state("hpc-p1", "up")
        self.assertRegex(gateway.text("explain", job), r"hpc +sells slurm: .*1 queued .*Resources")
        self.assertEqual(self.slurm.jobs(), before)
        self.assertTrue(processes.is_alive(task))

        gateway.stop()
        self.assertEqual(self.slurm.jobs(), [])
        self.assertFalse(processes.is_alive(task))

    def test_shows_why_slurm_refuses_and_why_a_pilot_fails(self):
        gateway = self.slurm_gateway("--batch-option", "partition=nowhere")
        self.await_error(gateway, "nvalid partition")
        gateway.stop()
        gateway.options[-2:] = ["--pilot-program", "/nowhere/souk"]
        gateway.start(self.environment)
        client = gateway.popen("run", "--", "true")
        failure = r"pilot \d did not join: .*/nowhere/souk: not found \(Slurm says FAILED"
        self.assertRegex(client.stderr.readline().decode(), failure)
        self.assertRegex(gateway.text("explain", "last"), failure)

    def test_cancels_its_pilots_when_it_is_removed(self):
        gateway = self.slurm_gateway("--batch-option", "partition=closed")
        home = self.node("home", cpus=0, join=gateway, prefix=self.slurm.login.prefix)
        home.submit("--", "true")
        wait_until(self.slurm.jobs, "a pilot is queued")
        home.souk("remove", "hpc")
        gateway.process.wait(PATIENCE)
        self.assertEqual(self.slurm.jobs(), [])


class CondorGateway(BatchTest):
    def test_shows_a_hold_and_then_runs_a_workflow_whose_files_outlast_their_pilot(self):
        mocks = self.root / "condor"
        mocks.mkdir()
        for name, script in CONDOR_MOCKS.items():
            (mocks / name).write_text(f'#!/bin/sh\ncd "{mocks}"\n{script}\n')
            (mocks / name).chmod(0o755)
        (mocks / "queue").touch()
        (mocks / "hold").write_text("over quota")
        gateway = self.gateway("htcondor", "--pilot-idle-exit", "2s", env={"PATH": f"{mocks}:/usr/bin:/bin"})
        (self.work / "flow.toml").write_text(f"""
            [[task]]
            name = "make"
            shell = "echo ran >> {self.work}/runs; echo made > part"
            outputs = ["part"]
            [[task]]
            name = "use"
            shell = "cat part"
            inputs = ["part"]
            require = ["name=late"]""")
        job = gateway.submit("flow.toml")
        self.await_error(gateway, "HTCondor holds it: over quota")
        self.assert_has(self.pool(gateway), cpus=8, free_cpus=6)

        (mocks / "hold").unlink()
        gateway.await_count(job, "done", 1)
        wait_until(lambda: not (mocks / "queue").read_text(), "the held job and the pilot have gone")
        self.node("late", join=gateway)
        gateway.souk("wait", job)
        self.assertEqual(gateway.logs(job), b"made\n")
        self.assertEqual(self.lines_of("runs"), ["ran"])


class TransientNode(GridTest):
    def test_takes_only_what_fits_its_lifetime_and_is_not_missed_until_it_is_back(self):
        home = self.node("home", cpus=0)
        long = home.submit("--time-limit", "2h", "--", "true")
        short = home.submit("--time-limit", "10m", "--", "true")
        visitor = self.node("visitor", "--lifetime", "1h", "--idle-exit", "3s", join=home)
        self.assertRegex(home.text("explain", long), r"visitor +leaves in 5\dm.* a task may take 2h")
        self.assertEqual(visitor.process.wait(PATIENCE), 0)
        self.assertEqual((home.counts(short)["done"], home.counts(long)["queued"]), (1, 1))
        self.assertEqual(home.states(), {"home": "up"})

        visitor.options = []
        visitor.start()
        home.souk("wait", long)
        self.assertEqual(home.states(), {"home": "up", "visitor": "up"})

    def test_hands_back_a_task_that_the_signal_to_stop_reached_first(self):
        home = self.node("home", cpus=0)
        visitor = self.node("visitor", "--throwaway", join=home, env={"TMPDIR": str(self.root)})
        job = home.submit(*shell(HOLD))
        task = self.await_start(job)
        visitor.process.send_signal(signal.SIGSTOP)
        os.kill(task, signal.SIGTERM)
        wait_until(lambda: not processes.status_of(task), "the task has been reaped")
        visitor.process.terminate()
        visitor.process.send_signal(signal.SIGCONT)
        self.assertEqual(visitor.process.wait(PATIENCE), 0)
        self.assert_has(home.counts(job), queued=1, failed=0)
        wait_until(lambda: home.states() == {"home": "up"}, "it has left")
        self.assertIn("had been removed already", home.souk("remove", "visitor").stderr)
