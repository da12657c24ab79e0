"""Cores booked ahead: they are there on time, also when nodes fail, and are paid for."""
import json
import re
import time

from harness import HOLD, GridTest, numbered_lines, shell, wait_until

# Prints when and where the task started.
STAMP = "echo $(date +%s.%N) $SOUK_NODE"


class ReservationTest(GridTest):
    def reserve(self, client, *options, start="6s", length="10m"):
        return client.text("reserve", "--start", start, "--for", length, *options)

    def show(self, client, reservation):
        return client.json("reservations", reservation)[0]

    def await_status(self, client, reservation, state):
        wait_until(lambda: self.show(client, reservation)["state"] == state, f"{reservation} is {state}")

    def saturate(self, client, cores):
        """With tasks that never end, and a bid that no job of the test matches."""
        job = client.submit("--array", f"1-{3 * cores}", "--bid", 50, "sleep", 999)
        client.await_count(job, "running", cores)
        return job

    def starts_on_time(self, client, reservation, job):
        """Returns the nodes that its tasks ran on."""
        client.souk("wait", job)
        due = self.show(client, reservation)["start"]
        stamps = [line.split() for line in client.logs(job).decode().splitlines()]
        for started, _ in stamps:
            late = float(started) - due
            self.assertTrue(0 <= late < 1, f"started {late:.3f} s after its time")
        return {node for _, node in stamps}

    def has_content(self, node, content):
        return any(path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
                   for path in (self.root / node).rglob("*"))

    def books(self, admin):
        return {one["name"]: one for one in admin.json("accounts")["accounts"]}

    def await_no_holds(self, admin):
        wait_until(lambda: not any(one["held"] for one in self.books(admin).values()), "nothing is held")


class OnTime(ReservationTest):
    def test_a_booked_job_starts_on_time_across_saturated_nodes_and_the_others_go_on_after_it(self):
        home, *_ = self.grid("a", "b", cpus=2)
        filler = self.saturate(home, 4)
        booking = self.reserve(home, "--cpus", 3)
        job = home.submit("--reservation", booking, "--array", "1-3", "--bid", 0, *shell(STAMP + "; sleep 2"))
        self.assertIn(f"reservation {booking}", home.text("explain", job))
        self.assertEqual(self.starts_on_time(home, booking, job), {"a", "b"})
        self.assert_has(home.counts(filler), running=4, failed=0)
        self.assertEqual(home.json("status", job)["spent"], 0)

    def test_a_booking_outlives_a_restart_of_its_node_and_of_its_home(self):
        home, worker = self.grid("a")
        self.saturate(home, 1)
        booking = self.reserve(home, start="12s")
        job = home.submit("--reservation", booking, *shell(STAMP))
        for node in (worker, home):
            node.kill()
            node.start()
        self.assertEqual(self.starts_on_time(home, booking, job), {"a"})

    def test_another_node_takes_over_from_one_that_its_owner_has_paused(self):
        home, *workers = self.grid("a", "b")
        booking = self.reserve(home, start="3s", length="20s")
        booked, = (node for node in workers if node.name in self.show(home, booking)["nodes"])
        booked.souk("pause")
        ran_on = home.text("run", "--reservation", booking, *shell("echo $SOUK_NODE"))
        self.assertEqual({ran_on, booked.name}, {"a", "b"})
        self.assertEqual(self.show(home, booking)["state"], "claimed")

    def test_another_node_takes_over_from_one_that_was_killed_and_earns_its_deposit(self):
        home, *workers = self.grid("a", "b")
        self.saturate(home, 2)
        booking = self.reserve(home, start="8s", length="5s")
        job = home.submit("--reservation", booking, *shell(STAMP))
        booked, = (node for node in workers if node.name in self.show(home, booking)["nodes"])
        other, = (node for node in workers if node is not booked)
        booked.kill()
        self.assertEqual(self.starts_on_time(home, booking, job), {other.name})
        self.await_status(home, booking, "done")
        booked.start()

        def price_on(node):
            trial = self.reserve(home, "--require", f"name={node.name}", start="1d")
            return home.json("reservations", "--cancel", trial)[0]["price"]
        wait_until(lambda: price_on(booked) < price_on(other), "the node that failed asks less")

    def test_a_running_scratch_task_moves_long_before_its_lease_would_end(self):
        home, *workers = self.grid("a", "b", options=["--lease", "1h"])
        booking = self.reserve(home, start="now")
        (self.work / "input").write_text("staged\n")
        script = "[ $SOUK_ATTEMPT = 1 ] && sleep 999; cat input"
        job = home.submit("--reservation", booking, "--stage-in", "input", *shell(script))
        home.await_count(job, "running", 1)
        next(node for node in workers if node.name in self.show(home, booking)["nodes"]).kill()
        home.souk("wait", job)
        self.assertEqual(home.logs(job), b"staged\n")

    def test_a_workflow_keeps_the_booking_of_a_later_step_past_the_grace_period(self):
        home, *_ = self.grid("a", "b")
        home.await_count(home.submit("--require", "name=b", "--bid", 50, "sleep", 999), "running", 1)
        booking = self.reserve(home, "--require", "name=b", start="now", length="40s")
        unused = self.reserve(home, "--require", "name=a", start="now", length="40s")
        (self.work / "flow.toml").write_text(
            f"bid = 0\n[[task]]\nname = 'early'\nrequire = ['name=a']\nshell = {json.dumps(HOLD)}\n"
            f"[[task]]\nname = 'late'\nneeds = ['early']\nreservation = '{booking}'\ncommand = ['true']\n")
        job = home.submit("flow.toml")
        self.await_status(home, unused, "no-show")
        self.release()
        home.souk("wait", job)
        self.assertEqual(home.column(job, "node"), ["a", "b"])


class Negotiation(ReservationTest):
    def test_what_cannot_be_had_whole_is_not_booked_and_each_counter_offer_can_be_taken(self):
        home, *_ = self.grid("a", "b", cpus=4)
        first = self.reserve(home, "--cpus", 4, start="2h", length="1h")
        refusal = home.souk("reserve", "--cpus", 5, "--start", "90m", "--for", "1h", status=1).stderr
        self.assertEqual([one["id"] for one in home.json("reservations")], [first])
        offers = re.findall(r"--cpus \d+ --start \S+ --for \w+", refusal)
        self.assertEqual(len(offers), 3, refusal)
        for offer in offers:
            home.souk("reservations", "--cancel", home.text("reserve", *offer.split()))
        home.refuses(1, "only 6 cores", "reserve", "--cpus", 7, "--start", "1d", "--for", "1h")

    def test_a_change_is_made_whole_or_not_at_all_and_a_cancel_gives_the_credits_back(self):
        node = self.node("a", cpus=4)
        booking = self.reserve(node, "--cpus", 2, start="1h", length="1h")
        self.assertEqual(node.json("reservations", "--change", booking, "--cpus", 3)[0]["nodes"], {"a": 3})
        node.refuses(1, "only 3 cores", "reservations", "--change", booking, "--cpus", 4)
        self.assert_has(self.show(node, booking), cpus=3, state="booked", price=3)
        # The price, and the deposit of the node's owner.
        wait_until(lambda: self.books(node)["owner"]["held"] == 4_500_000, "the bank holds the new price")
        self.assert_has(node.json("reservations", "--cancel", booking)[0], state="cancelled", paid=0)
        self.await_no_holds(node)

    def test_a_no_show_pays_and_loses_the_cores(self):
        node = self.node("a")
        ada = self.user("ada", node)
        booking = self.reserve(ada, "--scratch", start="now", length="20s")
        self.await_status(ada, booking, "no-show")
        self.assertGreater(self.show(ada, booking)["paid"], 0)
        self.await_no_holds(node)
        ada.refuses(2, "is over", "submit", "--reservation", booking, "--scratch", "true")
        self.reserve(node, start="now", length="20s")

    def test_the_tasks_of_a_cancelled_booking_run_as_any_others(self):
        node = self.node("a")
        booking = self.reserve(node, start="1d")
        job = node.submit("--reservation", booking, "true")
        node.souk("reservations", "--cancel", booking)
        node.souk("wait", job)

    def test_an_account_neither_sees_nor_uses_anothers_booking_nor_books_beyond_its_means(self):
        node = self.node("a")
        ada = self.user("ada", node)
        booking = self.reserve(node, start="1h")
        self.assertEqual(ada.json("reservations"), [])
        for words in (["reservations", booking], ["reservations", "--cancel", booking],
                      ["reservations", "--change", booking, "--for", "1m"],
                      ["submit", "--reservation", booking, "--scratch", "true"]):
            ada.refuses(2, "there is no reservation", *words)
        node.souk("account", "ada", "--income", 0)
        self.reserve(ada, "--scratch", start="1d", length="20h")
        ada.refuses(1, "it costs 20 credits", "reserve", "--scratch", "--start", "3d", "--for", "20h")
        self.assertEqual(len(ada.json("reservations")), 1)

    def test_bad_input_is_refused(self):
        node = self.node("a", "--booking-share", 0.5, cpus=4)
        node.refuses(2, "give --start and --for", "reserve")
        node.refuses(2, "24h at most", "reserve", "--start", "1h", "--for", "25h")
        node.refuses(2, "30 days", "reserve", "--start", "31d", "--for", "1h")
        node.refuses(2, "multiple", "reserve", "--cpus", 3, "--task-cpus", 2, "--start", "1h", "--for", "1h")
        node.refuses(1, "only 2 cores", "reserve", "--cpus", 3, "--start", "1h", "--for", "1h")
        node.refuses(2, "needs an id", "submit", "--reservation", "tomorrow", "true")
        node.refuses(2, "--task-cpus 2", "submit", "--reservation", self.reserve(node), "--cpus", 2, "true")

    def test_a_booking_far_ahead_gets_a_backup_which_has_the_inputs_before_they_are_needed(self):
        home, *_ = self.grid("a", "b")
        booking = self.reserve(home, start="29d")
        wait_until(lambda: self.show(home, booking)["backups"], "it has a backup")
        self.assertEqual(self.show(home, self.reserve(home, start="1h"))["backups"], {})
        content = f"an input of {time.time()}\n".encode()
        (self.work / "input").write_bytes(content)
        home.submit("--reservation", booking, "--stage-in", "input", "true")
        wait_until(lambda: all(self.has_content(name, content) for name in "ab"), "both nodes have the input")


def reserve_table(name="late", **keys):
    return f"[[reserve]]\nname = '{name}'\n" + "".join(
        f"{key} = '{value}'\n" for key, value in {"start": "now", "for": "10m", **keys}.items())


def step(name, script="true", **keys):
    return f"[[task]]\nname = '{name}'\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in {"shell": script, **keys}.items())


class OwnBookings(ReservationTest):
    def flow(self, *parts):
        (self.work / "flow.toml").write_text("".join(parts))
        return "flow.toml"

    def test_a_workflow_books_for_its_later_step_and_returns_the_cores_when_it_ends_or_is_cancelled(self):
        home, *_ = self.grid("a", "b")
        home.await_count(home.submit("--require", "name=b", "--bid", 50, "sleep", 999), "running", 1)
        steps = (step("early", require="name=a"),
                 step("late", needs="early", require="name=b", reservation="late"))
        flow = self.flow(reserve_table(), *steps)
        self.assertIn("would book late: {cpus = 1,", home.souk("submit", "--dry-run", flow).stderr)
        self.assertEqual(home.json("reservations"), [])
        self.assertIn("booked late as r1", home.souk("run", "--bid", 0, flow).stderr)
        self.await_status(home, "r1", "returned")
        self.assert_has(self.show(home, "r1"), nodes={"b": 1})
        job = home.submit(self.flow(reserve_table(start="1d"), *steps))
        self.assertEqual(self.show(home, "r2")["state"], "booked")
        home.souk("cancel", job, 1)
        self.await_status(home, "r2", "returned")
        self.assertEqual(self.show(home, "r2")["paid"], 0)
        self.await_no_holds(home)

    def test_if_one_booking_cannot_be_had_there_is_no_job_and_no_booking_but_a_counter_offer(self):
        node = self.node("a", cpus=4)
        steps = step("one", reservation="first"), step("two", reservation="second")
        flow = self.flow(reserve_table("first", cpus=2), reserve_table("second", cpus=2), *steps)
        node.refuses(1, r"flow.toml:6: nothing was submitted, since second .*\{cpus = 1, start",
                     "submit", flow)
        self.assertEqual((node.json("status"), node.json("reservations")), ([], []))
        self.await_no_holds(node)
        node.finish(self.flow(reserve_table("first", cpus=2), reserve_table("second", cpus=1), *steps))

    def test_mistakes_are_refused_with_their_line(self):
        user = step("t", reservation="late")
        for complaint, *parts in (
                ("8: there is no ..reserve.. named lat; did you mean late", reserve_table(),
                 step("t", reservation="lat")),
                ("1: no task uses", reserve_table(), step("t")),
                ("4: for may be 24h at most", reserve_table(**{"for": "25h"}), user),
                ("5: a ..reserve.. has no key cpu; did you mean cpus", reserve_table(cpu=1), user),
                ("5: cpus must be a multiple of 2", reserve_table(cpus=3), user, "cpus = 2"),
                ("6: another ..reserve.. is named late", reserve_table(), reserve_table(), user),
                ("1: a ..reserve.. needs name, start and for", "[[reserve]]\n", user)):
            self.client().refuses(2, f"flow.toml:{complaint}", "submit", "--dry-run", self.flow(*parts))

    def test_a_backup_gets_what_earlier_steps_have_made_for_the_booked_one(self):
        home, *_ = self.grid("a", "b", "c")
        home.souk("drain", "c", "--wait")
        home.submit(self.flow(reserve_table(start="29d"),
                              step("early", "seq 999 > made", outputs="made", require="name=c"),
                              step("late", inputs="made", reservation="late")))
        wait_until(lambda: self.show(home, "r1")["backups"], "it has a backup")
        home.souk("resume", "c")
        wait_until(lambda: all(self.has_content(name, numbered_lines(999)) for name in "ab"),
                   "the booked node and its backup have the file")


class Upkeep(ReservationTest):
    def test_a_booking_and_its_job_outlive_the_drain_and_removal_of_their_home_and_of_the_next(self):
        listen = ["--listen", "127.0.0.1:0"]
        bank = self.node("bank", *listen, cpus=0)
        home = self.node("home", *listen, cpus=0, join=bank)
        worker = self.node("a", *listen, join=bank)
        home.await_state("a", "up")
        self.saturate(worker, 1)
        name = self.reserve(home, start="1d")
        job = home.submit("--reservation", name, "--bid", 0, "true")
        over = self.reserve(home, start="2d")
        home.souk("reservations", "--cancel", over)
        self.assertIn("can be switched off", worker.souk("drain", "home", "--wait").stderr)
        self.assertEqual([one["state"] for one in home.json("reservations")], ["booked", "cancelled"])
        home.kill()
        worker.souk("drain", "bank", "--wait")
        worker.souk("remove", "bank")
        worker.souk("remove", "home", "--force")
        worker.souk("reservations", "--change", f"{name}@home", "--start", "now")
        worker.souk("wait", f"{job}@home")
        self.assertEqual([one["state"] for one in worker.json("reservations")], ["claimed", "cancelled"])
        worker.souk("reservations", "--cancel", f"{name}@home")
        worker.souk("cancel", 1)
        self.await_no_holds(worker)

    def test_a_node_with_nowhere_to_send_a_booking_says_so_and_is_not_removed(self):
        bank, home = self.grid("a")
        self.reserve(home, start="1d")
        bank.refuses(1, "is the home of reservations", "remove", "a")
        bank.kill()
        self.assertIn("still the home of 1 reservation", home.souk("drain", "a", "--wait").stderr)

    def restore(self, node):
        node.kill()
        heir = self.client("heir")
        heir.souk("restore", "saved")
        heir.souk("up", "--cpus", 0)
        return heir

    def test_a_restore_reuses_no_number_and_frees_the_cores_and_credits_of_bookings_that_it_forgets(self):
        bank = self.node("bank")
        home = self.node("home", cpus=0, join=bank)
        kept = self.reserve(home, start="1d")
        home.souk("backup", "saved")
        for length in ("2h", "3h"):
            home.souk("reservations", "--change", kept, "--for", length)
        lost = self.reserve(home, start="2d")
        heir = self.restore(home)
        self.assertEqual([one["id"] for one in heir.json("reservations")], [kept])
        wait_until(lambda: heir.souk("reserve", "--start", "2d", "--for", "10m", status=None).returncode == 0,
                   "the cores of the lost booking are free")
        _, new = (one["id"] for one in heir.json("reservations"))
        self.assertGreater(int(new[1:]), int(lost[1:]))
        for name in (kept, new):
            heir.souk("reservations", "--cancel", name)
        self.await_no_holds(bank)

    def test_a_restored_home_gives_way_to_a_later_one_and_its_bank_drops_holds_that_have_ended(self):
        home, worker = self.grid("a")
        ended = self.reserve(worker, start="1d")
        home.souk("backup", "saved")
        worker.souk("reservations", "--cancel", ended)
        self.await_no_holds(home)
        heir = self.restore(home)
        self.await_no_holds(heir)
        moved = self.reserve(heir, start="1d")
        heir.souk("backup", "saved")
        heir.souk("drain", "home", "--wait")
        worker.souk("reservations", "--cancel", f"{moved}@home")
        heir.souk("down")
        again = self.client("again")
        again.souk("restore", "saved")
        again.souk("up", "--cpus", 0)
        self.await_status(again, moved, "cancelled")

    def test_a_booked_task_evicts_one_that_has_its_memory_and_that_one_runs_again(self):
        node = self.node("a", "--mem", "1G", "--booking-share", 1, cpus=2)
        hog = node.submit("--mem", "900M", "--bid", 50, *shell(HOLD))
        self.await_start(hog)
        name = self.reserve(node, start="now")
        node.finish("--reservation", name, "--mem", "400M", "--bid", 0, "true")
        self.release()
        node.souk("wait", hog)
        self.assertEqual(node.column(hog, "attempts"), [2])


class Experiment(GridTest):
    def test_the_simulator_compares_the_policies_on_the_same_requests(self):
        pool, strict = (self.client().json("sim", "reserve", "--nodes", 20, "--days", 1, "--policy", policy)
                        for policy in ("pool", "strict"))
        self.assertEqual(pool["requests"], strict["requests"])
        self.assertGreater(pool["honoured_share"], strict["honoured_share"])
        self.client().refuses(2, "overbooking, standby", "sim", "reserve", "--without", "luck")
