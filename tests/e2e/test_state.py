"""The store: damage, a full disk, very large jobs and backups."""
import os
import stat
import subprocess

import processes
from harness import HOLD, GridTest, numbered_lines, shell, wait_until
from hosts import Host

LARGE_JOB = int(os.environ.get("SOUK_TEST_TASKS", 20_000))


class DamagedStore(GridTest):
    def test_a_damaged_store_is_named_and_left_as_it_is(self):
        node = self.node("a")
        node.finish("--array", "1-500", "--", "seq", "100")
        node.stop()
        store = node.directory / "store.db"
        whole = store.read_bytes()
        half = len(whole) // 8192 * 4096
        for name, content in [("header", b"x" * 100 + whole[100:]), ("emptied", b""), ("cut", whole[:half]),
                              ("pages", whole[:4096] + b"\xa5" * (len(whole) - 4096))]:
            with self.subTest(name):
                store.write_bytes(content)
                node.refuses(1, "store.db.*damaged", "up")
                self.assertTrue(store.read_bytes() == content)
        store.unlink()
        node.refuses(1, "store.db is missing", "up")
        store.write_bytes(whole)
        self.assertEqual(node.start().counts(1)["done"], 500)

    def test_damage_that_is_met_later_stops_the_node_and_the_client_points_to_the_reason(self):
        client = self.client()
        client.souk("run", "--array", "1-500", "--", "seq", "300")
        client.souk("down")
        store = client.directory / "store.db"
        content = bytearray(store.read_bytes())
        page = content.index(b"299\n300\n", len(content) // 2) // 4096 * 4096
        content[page:page + 4096] = b"\xa5" * 4096
        store.write_bytes(content)
        client.souk("up")
        self.assertIn("node.log", client.souk("logs", 1, status=3).stderr)
        wait_until(lambda: "is damaged" in (client.directory / "node.log").read_text(), "the log says why")


class FullDisk(GridTest):
    def setUp(self):
        super().setUp()
        self.host = Host(self, "small")
        self.disk = self.root / "disk"
        self.host.run(f"mkdir {self.disk}; mount -t tmpfs -o size=64m none {self.disk}")
        self.home = self.node("home", cpus=0, prefix=self.host.prefix, directory=self.disk / "state")

    def fill(self):
        self.host.run(f"cat /dev/zero >> {self.disk}/filler 2> /dev/null || true")

    def make_room(self):
        self.host.run(f"rm {self.disk}/filler")

    def test_a_node_starts_on_a_full_disk_while_it_has_its_reserve_and_then_says_why_not(self):
        self.home.stop()
        self.fill()
        self.home.start().refuses(1, "disk.*full", "submit", "true")
        self.home.stop()
        self.fill()
        self.home.refuses(1, "disk is full", "up")
        self.make_room()
        self.home.start().submit("true")

    def test_a_full_disk_refuses_submissions_but_not_cancel_or_forget_and_work_resumes(self):
        home = self.home
        self.node("a", cpus=2, join=home, prefix=self.host.prefix)
        finished = home.finish("true")
        unwanted = home.submit("sleep", 999)
        wanted = home.submit(*shell(f"{HOLD}; seq 1000000; touch printed"))
        home.await_count(unwanted, "running", 1)
        self.await_start(wanted)
        self.fill()
        self.release()
        self.await_file("printed")
        wait_until(lambda: home.souk("submit", "true", status=None).returncode, "a submission is refused")
        home.refuses(1, "disk.*full", "submit", "true")
        for command in ["status", "explain"]:
            self.assertRegex(home.text(command, wanted), "held up.*disk.*full")
        for follow in [["wait"], ["logs", "--follow"]]:
            follower = home.popen(*follow, wanted, stdout=subprocess.DEVNULL)
            self.assertRegex(follower.stderr.readline(), b"held up.*disk.*full")
        home.souk("cancel", unwanted)
        home.souk("forget", finished, unwanted)
        self.make_room()
        home.souk("wait", wanted)
        self.assertTrue(home.logs(wanted) == numbered_lines(1_000_000))
        home.finish("true")


class LargeJob(GridTest):
    def test_forgetting_a_large_job_makes_no_node_look_lost(self):
        home, worker = self.grid("a", options=["--lease", "3s"], cpus=4)
        large = home.finish("--array", f"1-{LARGE_JOB}", "--", "echo", "%{task}", patience=3600)
        bystander = home.submit(*shell(HOLD))
        self.await_start(bystander)
        home.souk("forget", large)
        for _ in range(max(20, LARGE_JOB // 2000)):
            home.souk("forget", home.finish("true"))
            self.assertEqual(worker.states(), {"home": "up", "a": "up"})
        self.release()
        home.souk("wait", bystander)
        self.assertEqual(home.column(bystander, "attempts"), [1])
        home.refuses(2, "no job", "status", large)

    def test_a_job_of_a_billion_tasks_can_be_submitted_cancelled_and_forgotten(self):
        home = self.node("a")
        job = home.submit("--array", "1-1000000000", "true")
        home.await_count(job, "done", 100)
        home.souk("cancel", job)
        counts = home.counts(job)
        self.assertEqual(counts["done"] + counts["cancelled"], 1_000_000_000)
        home.souk("forget", job)


class Backups(GridTest):
    def test_a_backup_of_a_running_home_takes_its_place_in_the_grid(self):
        home, _ = self.grid("a", options=["--lease", "2s"])
        old = home.finish("echo", "old")
        job = home.submit("--array", "1-20", *shell(f"{HOLD}; echo $SOUK_TASK"))
        self.await_start(job)
        home.souk("backup", "saved")
        self.assertEqual(stat.S_IMODE((self.work / "saved").stat().st_mode), 0o600)
        self.release()
        home.souk("wait", job)
        unsaved = home.finish("true")
        home.refuses(1, "holds a node already", "restore", "saved")
        home.kill()
        heir = self.restore("--lease", "2s")
        heir.souk("wait", job)
        self.assertEqual((heir.logs(old), heir.logs(job)), (b"old\n", numbered_lines(20)))
        self.assertGreater(int(heir.finish("true")), int(unsaved))

    def restore(self, *options):
        heir = self.client("heir")
        heir.souk("restore", "saved")
        heir.souk("up", "--cpus", 0, *options)
        return heir

    def await_homes(self, node, homes):
        wait_until(lambda: [job["home"] for job in node.json("status")] == homes, f"the homes are {homes}")

    def test_restored_jobs_give_way_to_copies_that_were_drained_away(self):
        home, _ = self.grid("a", cpus=2)
        home.finish("echo", "old")
        job = home.submit("--array", "1-4", *shell(f"echo $SOUK_TASK >> starts; {HOLD}"))
        home.await_count(job, "running", 2)
        home.souk("backup", "saved")
        home.souk("drain", "home", "--wait")
        home.kill()
        heir = self.restore()
        self.await_homes(heir, ["a", "a"])
        self.release()
        heir.souk("wait", job)
        self.assertEqual((sorted(self.lines_of("starts")), heir.logs(1)), (list("1234"), b"old\n"))

    def test_a_later_copy_is_found_on_a_node_that_joined_after_the_backup(self):
        home, first = self.grid("a", options=["--listen", "127.0.0.1:0"])
        home.submit("--require", "os=none", "true")
        home.souk("backup", "saved")
        self.node("b", "--listen", "127.0.0.1:0", join=first)
        home.await_state("b", "up")
        for name in ["a", "home"]:
            home.souk("drain", name, "--wait")
        home.kill()
        self.await_homes(self.restore("--listen", "127.0.0.1:0"), ["b"])

    def test_a_restored_job_waits_a_lease_for_a_silent_node_and_gives_way_when_it_returns(self):
        home, worker = self.grid("a")
        job = home.submit("--require", "os=none", "true")
        home.souk("backup", "saved")
        home.souk("drain", "home", "--wait")
        home.kill()
        worker.kill()
        heir = self.restore("--lease", "5s")
        heir.refuses(1, f"job {job} was restored", "cancel", job)
        self.assertIn("was restored", heir.text("explain", job))
        wait_until(lambda: "no node fits" in heir.text("explain", job), "the job goes on")
        worker.start()
        self.await_homes(heir, ["a"])

    def test_a_task_granted_after_the_backup_is_stopped_before_it_is_granted_again(self):
        home = self.node("home", "--lease", "4s", cpus=0)
        self.node("a", join=home, cpus=2)
        home.souk("drain", "a", "--wait")
        note_first = "cat /proc/$(cat started.1.1)/stat > first_attempt 2> /dev/null; touch second"
        job = home.submit(*shell(f"if [ -e started.1.1 ]; then {note_first}; else {HOLD}; fi"))
        home.souk("backup", "saved")
        home.souk("resume", "a")
        first = self.await_start(job)
        home.kill()
        self.restore("--lease", "4s").souk("wait", job)
        self.assertTrue((self.work / "second").exists())
        self.assertNotRegex((self.work / "first_attempt").read_text(), r"\) [RSD] ")
        wait_until(lambda: not processes.is_alive(first), "the first attempt is gone")

    def test_a_restored_job_waits_for_no_lease_when_every_node_answers(self):
        home, _ = self.grid("a")
        home.souk("drain", "a", "--wait")
        job = home.submit("true")
        home.souk("backup", "saved")
        home.kill()
        heir = self.restore("--lease", "1d")
        heir.await_state("a", "drained")
        heir.souk("resume", "a")
        heir.souk("wait", job)

    def test_a_backup_that_is_cut_short_restores_nothing(self):
        self.node("a").souk("backup", "saved")
        os.truncate(self.work / "saved", 3000)
        self.client().refuses(2, "not a whole Souk backup", "restore", "saved")
        self.client().refuses(3, "none has been set up", "nodes")
