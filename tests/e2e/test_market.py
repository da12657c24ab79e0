"""Bids, and the price topic."""
import json
import time

import msgpack
import zmq

import processes
from harness import HOLD, PATIENCE, GridTest, shell, wait_until


def await_pause(pid):
    wait_until(lambda: processes.state_of(pid) == "T", "the task is paused")


class Market(GridTest):
    def subscribe(self, node):
        context = zmq.Context()
        self.addCleanup(context.destroy, linger=0)
        subscriber = context.socket(zmq.SUB)
        subscriber.rcvtimeo = PATIENCE * 1000
        subscriber.subscribe(b"price/")
        subscriber.connect(node.text("prices", "--endpoint"))
        self.addCleanup(subscriber.close, linger=0)
        return subscriber

    def await_quote(self, subscriber, **wanted):
        def next_if_wanted():
            topic, payload = subscriber.recv_multipart()
            quote = msgpack.unpackb(payload)
            self.assertEqual(topic.decode(), "price/{cluster}/{node}".format(**quote))
            return quote if wanted.items() <= quote.items() else None
        return wait_until(next_if_wanted, f"a quote has {wanted}")

    def test_a_plain_subscriber_sees_the_price_rise_under_competition_and_fall(self):
        home = self.node("home", cpus=0)
        self.node("a", "--cluster", "eu/lab1", join=home)
        subscriber = self.subscribe(home)
        idle = self.await_quote(subscriber, node="a", cluster="eu/lab1", price=0, cpus=1, busy=0, bidders=0)
        self.assertAlmostEqual(idle["time"], time.time(), delta=PATIENCE)
        home.submit("--bid", 2, *shell(HOLD))
        self.await_quote(subscriber, node="a", price=2, bidders=1)
        home.submit("--bid", 5, *shell(HOLD))
        self.await_quote(subscriber, node="a", price=7, bidders=2, busy=1)
        self.await_quote(self.subscribe(home), node="a", price=7)
        self.assertIn("price", json.loads(home.popen("prices", "--follow", "--json").stdout.readline()))
        self.release()
        self.assertGreater(self.await_quote(subscriber, node="a", price=0, busy=0)["seq"], idle["seq"])

    def test_a_bid_pauses_a_rival_which_goes_on_afterwards(self):
        home = self.node("a")
        rival = home.submit("--bid", 1, *shell(HOLD))
        task = self.await_start(rival)
        urgent = home.submit("--bid", 1000, "sleep", 999)
        await_pause(task)
        home.souk("cancel", urgent)
        self.release()
        home.souk("wait", rival)
        self.assertEqual(home.column(rival, "attempts"), [1])

    def test_a_time_limit_leaves_out_paused_time(self):
        home = self.node("a")
        rival = home.submit("--bid", 1, "--time-limit", "5s", *shell(HOLD))
        self.await_start(rival)
        home.finish("--bid", 1_000_000, *shell("sleep 6; touch go"))
        home.souk("wait", rival)


class Eviction(GridTest):
    def test_a_running_task_makes_way_for_a_higher_bid_that_needs_its_memory(self):
        node = self.node("a", "--mem", "1G")
        holder = node.submit("--bid", 0, "--mem", "700M", *shell(HOLD))
        self.await_start(holder)
        node.finish("--bid", 5, "--mem", "700M", "true", patience=60 + PATIENCE)
        self.release()
        node.souk("wait", holder)
        self.assertEqual(node.column(holder, "attempts"), [2])
