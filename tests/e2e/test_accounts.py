"""Several people share a grid, and each sees and changes only what is theirs."""
import processes
from harness import HOLD, PATIENCE, GridTest, shell, wait_until
from raw_client import BACKUPS, CENSUS, CONTAINER, DESK, MEMBERSHIP, PROCESSES, REQUEST, RESOURCE, TELLER
from raw_client import RawClient

NOWHERE = ["--scratch", "--require", "name=nowhere", "--", "true"]


def node_of(test, owner, name, inviter, *options, **keywords):
    invitation = inviter.text("invite", "--user", owner, "--node")
    node = test.node(name, *options, env={"SOUK_JOIN": invitation}, **keywords)
    inviter.await_state(name, "up")
    return node


def ids(client):
    return [job["id"] for job in client.json("status")]


def is_admitted(client):
    return client.souk("nodes", status=None).returncode == 0


class Privacy(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("home", "--listen", "127.0.0.1:0")
        self.alice = self.user("alice", self.home)
        self.ended = self.home.finish("--name", "secret", *shell("echo secret; exit 1"), status=1)
        self.running = self.home.submit("--name", "secret", *shell(HOLD))
        self.home.await_count(self.running, "running", 1)

    def assert_untouched(self):
        self.assertEqual([job["state"] for job in self.home.json("status")], ["failed", "running"])
        self.assertEqual(self.home.column(self.ended, "attempts"), [1])

    def test_to_another_account_a_job_does_not_exist_even_if_that_is_an_administrator(self):
        self.home.souk("account", "alice", "--admin")
        self.assertEqual(ids(self.alice), [])
        self.alice.refuses(2, "no last job", "status", "last")
        for command in "status", "tasks", "logs", "wait", "explain", "cancel", "retry", "forget":
            for job in self.ended, self.running:
                self.alice.refuses(2, f"there is no job {job}", command, job)
        self.assert_untouched()

    def test_listings_hold_only_ones_own_jobs(self):
        own = int(self.alice.submit("--name", "hers", *NOWHERE))
        self.assertEqual(ids(self.alice), [own])
        self.assert_has(self.alice.json("status", "last"), id=own, account="alice")
        self.assert_has(self.home.json("status", "last"), id=int(self.running), account="owner")
        seen = [(agent["kind"], agent["job"], agent["remark"]) for agent in self.alice.json("agents")
                if agent["kind"] in ("request", "task")]
        self.assertCountEqual(seen, [("request", own, "hers"), ("request", None, ""), ("task", None, "")])

    def test_a_client_of_ones_own_making_reaches_no_other_accounts_job(self):
        raw = RawClient(self, self.alice)
        for message in "AskStatus", "AskSpec", "ListTasks", "ReadLogs", "Cancel", "Retry", "Forget":
            for job in self.ended, self.running:
                raw.expect("Undeliverable", message, REQUEST, serial=job)
        self.assertEqual(raw.expect("JobList", "ListJobs", DESK)[:2], [[], []])
        self.assertEqual([person[0] for person in raw.expect("Members", "AskRoster", CENSUS)[2]], [b"alice"])
        self.assert_untouched()
        raw.expect("JobStatus", "Cancel", REQUEST, serial=self.alice.submit(*NOWHERE))

    def test_it_can_send_neither_agents_messages_nor_administrators_orders(self):
        raw = RawClient(self, self.alice)
        for message, kind in [("Report", REQUEST), ("MoveHome", REQUEST), ("Arrival", CONTAINER),
                              ("Claim", RESOURCE), ("Members", MEMBERSHIP), ("Crowding", DESK),
                              ("StartProcess", PROCESSES), ("Cancel", DESK)]:
            self.assertIn("no such message", raw.refusal(message, kind))
        for message, kind in [("Invite", MEMBERSHIP), ("ChangeAccount", MEMBERSHIP),
                              ("RevokeAccount", MEMBERSHIP), ("RemoveMember", MEMBERSHIP),
                              ("AskPeople", MEMBERSHIP), ("SetDrain", RESOURCE), ("GrantCredits", TELLER)]:
            self.assertIn("administrator", raw.refusal(message, kind))
        self.assertIn("used up", raw.refusal("Join", MEMBERSHIP))
        self.home.souk("account", "alice", "--admin")
        self.assertIn("state directory", raw.refusal("ShutDown", RESOURCE))
        self.assertIn("state directory", raw.refusal("CopyStore", BACKUPS, [bytes(self.work / "copy")]))
        self.assert_untouched()


class Logins(GridTest):
    def test_a_job_outlives_its_client_and_is_followed_after_its_home_has_drained_and_stopped(self):
        home = self.node("home", cpus=0)
        node_of(self, "alice", "worker", home)
        alice = self.user("alice", home)
        others = home.submit(*NOWHERE)
        client = alice.popen("run", *shell(HOLD + "; echo whole"))
        job = int(others) + 1
        self.await_start(job)
        client.kill()
        home.souk("drain", "home", "--wait")
        self.assertEqual((ids(alice), ids(home)), ([job], [int(others)]))
        self.assertEqual(home.json("status", "last")["id"], int(others))
        home.stop()
        self.release()
        alice.souk("wait", job)
        self.assertEqual(alice.logs(job), b"whole\n")
        self.assertFalse((alice.directory / "store.db").exists(), "`souk run` started a node")
        self.assertEqual(alice.submit(*NOWHERE), "1@worker")
        home.start()
        self.assertEqual(ids(alice), [job, "1@worker"])
        self.assertEqual(alice.json("status", "last")["id"], "1@worker")

    def test_a_second_invitation_adds_a_key_and_both_survive_a_restore(self):
        home = self.node("home", cpus=0)
        first = self.user("alice", home)
        second, third = self.client("second"), self.client("third")
        second.souk("login", "-", stdin=home.souk("invite", "--user", "alice").stdout)
        invitation = home.text("invite", "--user", "alice")
        job = int(first.submit(*NOWHERE))
        home.souk("backup", "grid.tar")
        home.stop()
        first.refuses(3, "no node of your grid answers", "nodes")
        home.directory = self.root / "restored"
        home.souk("restore", "grid.tar")
        home.start()
        third.souk("login", env={"SOUK_JOIN": invitation})
        self.assertEqual([ids(client) for client in (first, second, third)], [[job]] * 3)

    def test_hosts_that_share_a_home_directory_share_the_login(self):
        home = self.node("home", cpus=0)
        alice = self.client("alice")
        alice.souk("login", home.text("invite", "--user", "alice"), env={"SOUK_DIR": ""})
        alice.souk("submit", *NOWHERE, env={"SOUK_DIR": ""})
        self.assertEqual([path.name for path in (self.root / ".local/state/souk").iterdir()], ["login.key"])

    def test_more_lines_than_fit_a_packet_get_through(self):
        alice = self.user("alice", self.node("home", "--listen", "127.0.0.1:0", cpus=0))
        lines = b"".join(b"%d%s\n" % (number, b"x" * 60_000) for number in range(700))
        job = alice.submit("--each-line", "-", *NOWHERE, stdin=lines)
        self.assertEqual(alice.counts(job)["total"], 700)

    def test_a_persons_invitation_admits_no_node_and_is_not_spent_by_the_attempt(self):
        home = self.node("home", cpus=0)
        invitation = home.text("invite", "--user", "alice")
        self.client("hers").refuses(2, "--user alice --node", "node", "--join", invitation)
        self.assertEqual(list(home.states()), ["home"])
        self.client("alice").souk("login", invitation)
        self.client("bob").refuses(2, "is for a node", "login", home.text("invite", "--user", "bo", "--node"))

    def test_mistakes_are_explained(self):
        home = self.node("home", cpus=0)
        alice, invitation = self.client("alice"), home.text("invite", "--user", "alice")
        home.refuses(2, "--user needs a name", "invite", "--user", "a b")
        home.refuses(2, "--unix goes with --user", "invite", "--unix", "alice")
        home.refuses(2, "holds a node", "login", invitation)
        alice.refuses(2, "is for a node", "login", home.text("invite"))
        alice.souk("login", invitation)
        self.client("other").refuses(2, "used up", "login", invitation)
        alice.refuses(2, "logged in as alice", "login", home.text("invite", "--user", "bob"))
        alice.refuses(2, "--join", "up")
        alice.refuses(2, "no node to back up", "backup", "file")
        home.refuses(2, "no account named 'carol'", "account", "carol", "--admin")
        home.refuses(2, "high, normal or low", "account", "alice", "--class", "top")
        (alice.directory / "login.key").write_text("noise")
        alice.refuses(2, "is damaged", "nodes")


class Authority(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("home", "--listen", "127.0.0.1:0", cpus=0)
        self.hers = node_of(self, "alice", "hers", self.home, "--speed", "1.5")

    def test_a_node_belongs_to_whoever_was_invited_or_else_to_the_inviter(self):
        self.hers.refuses(1, "only an administrator may invite", "invite")
        self.home.souk("account", "alice", "--admin")
        wait_until(lambda: self.hers.souk("invite", status=None).returncode == 0, "she may invite")
        self.node("second", join=self.hers)
        self.home.await_state("second", "up")
        self.assertEqual([(node["owner"], node["speed"]) for node in self.home.json("nodes")],
                         [("owner", 1), ("alice", 1.5), ("alice", 1)])
        self.assert_has(self.hers.json("status", self.hers.finish("--", "true")), account="alice")

    def test_only_its_owner_or_an_administrator_drains_a_node(self):
        bob = self.user("bob", self.home)
        bob.refuses(1, "belongs to alice", "drain", "hers")
        self.hers.refuses(1, "belongs to owner", "drain", "home")
        self.hers.refuses(1, "only an administrator", "remove", "home", "--force")
        self.hers.refuses(1, "only an administrator", "account", "alice", "--grant", "5")
        self.hers.refuses(1, "only an administrator", "revoke", "bob")
        self.user("alice", self.home).souk("drain", "hers", "--wait")
        self.home.souk("resume", "hers")
        self.assertEqual(bob.states(), {"home": "up", "hers": "up"})

    def test_an_administrator_sets_an_accounts_terms_and_its_holder_sees_no_other(self):
        def alice_to(client):
            return next(entry for entry in client.json("accounts")["accounts"] if entry["name"] == "alice")

        self.home.souk("account", "alice", "--income", "0", "--unix", "al")
        before = alice_to(self.home)["balance"]
        self.home.souk("account", "alice", "--grant", "2.5")
        self.assert_has(alice_to(self.hers), balance=before + 2_500_000, held=0, income=0, unix="al")
        self.home.souk("account", "alice", "--income", "3")
        self.home.souk("account", "alice", "--class", "high")
        self.assert_has(alice_to(self.home), income=12_000_000, **{"class": "high"})
        self.assertEqual([entry["name"] for entry in self.hers.json("accounts")["accounts"]], ["alice"])

    def test_the_last_administrator_stays(self):
        self.home.souk("invite", "--user", "absent")
        self.home.souk("account", "absent", "--admin")
        self.home.refuses(1, "last administrator", "revoke", "owner")
        self.home.refuses(1, "last administrator", "account", "owner", "--no-admin")
        self.home.souk("account", "alice", "--admin")
        self.home.refuses(1, "cannot remove itself", "revoke", "owner")
        self.home.souk("account", "owner", "--no-admin")
        self.home.refuses(1, "only an administrator", "invite")

    def test_a_node_with_jobs_does_not_hand_them_to_another_grids_owner(self):
        lone = self.node("lone")
        lone.finish("--", "true")
        lone.stop()
        lone.refuses(2, "holds jobs", "node", "--join", self.home.text("invite", "--user", "alice", "--node"))

    def test_revoking_ends_keys_invitations_jobs_and_nodes(self):
        other = self.node("other", cpus=0, join=self.home)
        alice = self.user("alice", self.home)
        elsewhere = self.user("alice", other, directory=self.root / "a2")
        raw, invitation = RawClient(self, alice), self.home.text("invite", "--user", "alice")
        task = self.await_start(alice.submit(*shell(HOLD)))
        elsewhere.submit(*NOWHERE)
        kept = self.home.submit(*NOWHERE)
        raw.expect("JobList", "ListJobs", DESK)
        other.stop()
        self.assertIn("hers", self.home.souk("revoke", "alice").stderr)
        self.assertIn("revoked", raw.refusal("ListJobs", DESK))
        alice.refuses(1, "revoked", "status")
        self.client("late").refuses(2, "used up", "login", invitation)
        self.assertEqual(self.hers.process.wait(PATIENCE), 1)
        wait_until(lambda: not processes.is_alive(task), "her task is gone")
        other.start()
        wait_until(lambda: not is_admitted(elsewhere), "the node that was down has heard")
        wait_until(lambda: all(agent["node"] == "home" for agent in other.json("agents")
                               if agent["kind"] == "request"), "it has ended her job")
        self.assertEqual(self.home.json("status", kept)["state"], "queued")
        again = self.user("alice", self.home, directory=self.root / "a3")
        self.assertEqual([job["state"] for job in again.json("status")], ["cancelled"])
        self.assertFalse(is_admitted(alice))

    def test_revoking_does_not_lose_other_peoples_jobs_unasked(self):
        self.home.submit(*NOWHERE)
        self.home.souk("drain", "home", "--wait")
        self.home.refuses(1, "other people's jobs", "revoke", "alice")
        self.home.souk("revoke", "alice", "--force")
        self.assertEqual(list(self.home.states()), ["home"])
