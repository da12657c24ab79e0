"""Shares between accounts, charges, budgets, deadlines and the bank."""
import time

import processes
from harness import HOLD, GridTest, shell, wait_until


def work(ticks):
    """Takes about a twentieth of a second a tick, and longer by any time that it is paused for."""
    return shell(f"i=0; while [ $i -lt {5 * ticks} ]; do sleep 0.01; i=$((i+1)); done")


class EconomyTest(GridTest):
    def books(self, admin):
        books = admin.json("accounts")
        self.assertEqual(sum(one["balance"] + one["held"] for one in books["accounts"]), books["minted"])
        return {account["name"]: account for account in books["accounts"]}

    def occupy(self, client, *options):
        """Fills the grid with long tasks."""
        job = client.submit("--scratch", "--array", "1-8", *options, "sleep", 999)
        client.await_count(job, "running", 1)
        return job

    def spent(self, client, job):
        return client.json("status", job)["spent"]


class Shares(EconomyTest):
    def test_one_job_gets_as_much_of_a_node_as_fifty_of_another_account(self):
        node = self.node("a", cpus=2)
        ada, bo = self.user("ada", node), self.user("bo", node)
        many = [bo.submit("--scratch", "--array", "1-9999", "sleep", 0.1) for _ in range(50)]
        one = ada.submit("--scratch", "--array", "1-9999", "sleep", 0.1)

        def done():
            return [sum(job["tasks"]["done"] for job in client.json("status")) for client in (ada, bo)]
        ada.await_count(one, "done", 10)
        before = done()
        ada.await_count(one, "done", before[0] + 150)
        gained = [now - then for now, then in zip(done(), before)]
        self.assertAlmostEqual(gained[0] / sum(gained), 0.5, delta=0.03, msg=f"{len(many)} jobs: {gained}")

    def test_a_newcomer_starts_on_a_node_full_of_long_tasks_which_go_on_afterwards(self):
        node = self.node("a")
        holder = node.submit(*shell(HOLD))
        self.await_start(holder)
        self.user("ada", node).finish("--scratch", "true")
        self.release()
        node.souk("wait", holder)
        self.assertEqual(node.column(holder, "attempts"), [1])

    def test_a_node_can_be_kept_for_one_account(self):
        node = self.node("a", "--only-account", "owner")
        ada = self.user("ada", node)
        job = ada.submit("--scratch", "true")
        node.finish("true")
        self.assertIn("takes only the tasks of owner", ada.text("explain", job))


class Money(EconomyTest):
    def test_a_lone_account_pays_the_floor_to_the_nodes_owner_and_its_own_node_retires_it(self):
        node = self.node("a", "--floor-price", 360)
        ada = self.user("ada", node)
        for name in ("owner", "ada"):
            node.souk("account", name, "--income", 0, "--grant", 100)
        before = self.books(node)
        paid = {}
        for name, client in (("ada", ada), ("owner", node)):
            job = client.finish("--scratch", "--bid", 1000, "sleep", 1)
            [task] = client.json("tasks", job)
            paid[name] = round(self.spent(client, job) * 1e6)
            self.assertGreaterEqual(paid[name], 0.1e6)
            self.assertLess(paid[name], 0.2e6 * (task["finished"] - task["started"]))
        expected = {"ada": before["ada"]["balance"] - paid["ada"],
                    "owner": before["owner"]["balance"] + paid["ada"] - paid["owner"]}
        wait_until(lambda: {name: one["balance"] for name, one in self.books(node).items()} == expected,
                   "the bank has both charges")

    def test_tasks_and_retries_together_stay_within_the_budget_and_the_job_keeps_its_work(self):
        home, *_ = self.grid("a", "b")
        ada = self.user("ada", home)
        rival = self.occupy(home, "--bid", 200)
        job = ada.submit("--scratch", "--array", "1-6", "--retries", 2, "--budget", 0.001,
                         *shell("sleep 0.3; [ $SOUK_ATTEMPT = 3 ]"))
        wait_until(lambda: ada.json("status", job)["out_of_credits"], "the budget is spent")
        self.assertIn("out of credits", ada.text("explain", job))
        home.souk("cancel", rival)
        self.assertIn("credits", ada.souk("wait", job).stderr)
        self.assertEqual(self.spent(ada, job), 0.001)
        self.assertEqual(ada.column(job, "attempts"), [3] * 6)

    def test_a_job_that_has_spent_its_budget_goes_on_when_given_more(self):
        node = self.node("a", "--floor-price", 1)
        job = node.submit("--budget", 0.0002, *shell(HOLD))
        task = self.await_start(job)
        wait_until(lambda: node.json("status", job)["out_of_credits"] and processes.state_of(task) == "T",
                   "it is paused")
        self.release()
        node.souk("bid", job, "--budget", 1)
        node.souk("wait", job)
        self.assertEqual(node.column(job, "attempts"), [1])

    def test_cancelling_releases_every_hold(self):
        node = self.node("a")
        jobs = [self.occupy(node, "--bid", 50), self.occupy(node, "--budget", 5)]
        wait_until(lambda: self.books(node)["owner"]["held"] > 0, "credits are held")
        node.souk("cancel", *jobs)
        wait_until(lambda: self.books(node)["owner"]["held"] == 0, "nothing is held")

    def test_a_job_whose_account_is_empty_says_so_and_runs_on(self):
        node = self.node("a")
        ada = self.user("ada", node)
        self.occupy(node)
        job = self.occupy(ada, "--bid", 1_000_000)
        wait_until(lambda: ada.json("status", job)["out_of_credits"], "the account is empty")
        self.assertIn("account is empty", ada.text("status", job))
        self.assertGreater(self.books(node)["ada"]["balance"], -10_000)
        ada.await_count(job, "running", 1)

    def test_an_automatic_floor_rises_under_demand(self):
        node = self.node("a", "--floor-price", "auto")
        job = self.occupy(node)
        wait_until(lambda: self.spent(node, job) > 0, "a lone account is charged")


class Deadlines(EconomyTest):
    def test_a_deadline_job_finishes_long_before_one_at_the_default_bid(self):
        node = self.node("a")
        ada, bo = self.user("ada", node), self.user("bo", node)
        started = time.time()
        node.finish("--scratch", *work(60))
        alone = time.time() - started
        self.occupy(node, "--bid", 8)
        ordinary = bo.submit("--scratch", *work(60))
        bo.await_count(ordinary, "running", 1)
        hurried = ada.finish("--scratch", "--deadline", f"{3 * alone:.1f}s", *work(60))
        self.assertEqual(bo.json("status", ordinary)["state"], "running")
        self.assertGreater(self.spent(ada, hurried), self.spent(bo, ordinary))

    def test_submit_judges_a_deadline_by_history_and_status_expects_a_finish(self):
        node = self.node("a")
        sleep = ["--", "sleep", 0.5]
        self.assertIn("cannot be judged", node.souk("submit", "--wait", "--deadline", "1h", *sleep).stderr)
        self.assertRegex(node.souk("submit", "--wait", "--deadline", "1h", *sleep).stderr,
                         "looks feasible; it should end in .* and cost 0 credits")
        hopeless = node.souk("submit", "--array", "1-1000", "--deadline", "5s", *sleep)
        self.assertIn("not feasible", hopeless.stderr)
        status = node.json("status", "last")
        self.assertGreater(status["expected_finish"], status["submitted"] + 400)


class Bank(EconomyTest):
    def place_of_bank(self, node):
        return [agent["node"] for agent in node.json("agents") if agent["kind"] == "bank"]

    def test_jobs_start_while_it_is_down_and_are_charged_when_it_is_back(self):
        first = self.node("first", "--listen", "127.0.0.1:0", cpus=0)
        node = self.node("a", "--floor-price", 0.5, join=first)
        first.souk("account", "owner", "--income", 3.6)
        first.kill()
        job = node.finish("--budget", 1, "sleep", 1)
        self.assertGreater(self.spent(node, job), 0)
        node.refuses(1, "bank is on node first", "accounts")
        node.souk("forget", job)
        first.start()
        wait_until(lambda: node.souk("accounts", status=None).returncode == 0, "the bank answers")
        self.assertEqual(self.books(node)["owner"]["held"], 0)

    def test_it_moves_off_a_draining_node_with_its_books(self):
        first = self.node("first", cpus=0)
        node = self.node("a", join=first)
        node.souk("account", "owner", "--income", 0, "--grant", 1234)
        before = self.books(node)
        self.assertEqual(self.place_of_bank(node), ["first"])
        first.souk("drain", "first", "--wait")
        first.stop()
        node.souk("remove", "first")
        self.assertEqual(self.place_of_bank(node), ["a"])
        self.assertEqual(self.books(node), before)

    def test_a_new_one_opens_when_its_node_is_removed_without_a_drain(self):
        first = self.node("first", cpus=0)
        node = self.node("a", join=first)
        first.kill()
        node.souk("remove", "first")
        self.assertGreater(self.books(node)["owner"]["balance"], 0)
