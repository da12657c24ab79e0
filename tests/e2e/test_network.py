"""Partitions, firewalls, names and clocks."""
import glob
import itertools
import signal
import time

import processes
from harness import HOLD, GridTest, numbered_lines, shell, wait_until
from hosts import network

LISTEN = ["--listen", "0.0.0.0:7700"]
WRITER = shell("until [ -e go ]; do echo $SOUK_NODE >> writes; sleep 0.01; done; echo $SOUK_NODE")


class Partitions(GridTest):
    def start_on_a(self, lease, *job):
        """Returns the job, once it runs on node a and node b stands idle."""
        hub, self.host, spare = network(self, "hub", "first", "second")
        self.home = self.node("home", *LISTEN, cpus=0, prefix=hub.prefix)
        self.worker = self.node("a", *LISTEN, "--lease", lease, join=self.home, prefix=self.host.prefix)
        started = self.home.submit(*job)
        self.home.await_count(started, "running", 1)
        self.node("b", *LISTEN, join=self.home, prefix=spare.prefix)
        return started

    def writers(self):
        return [node for node, _ in itertools.groupby(self.lines_of("writes"))]

    def assert_b_takes_over(self, job, bring_a_back):
        wait_until(lambda: self.lines_of("writes").count("b") > 50, "the second attempt writes")
        bring_a_back()
        wait_until(lambda: not any(agent["kind"] == "task" and agent["node"] == "a"
                                   for agent in self.worker.json("agents")), "a has dropped its attempt")
        self.release()
        self.home.souk("wait", job)
        self.assertEqual((self.writers(), self.home.logs(job)), (["a", "b"], b"b\n"))

    def test_a_partition_shorter_than_the_lease_restarts_nothing(self):
        job = self.start_on_a("10s", *WRITER)
        self.host.cut_off()
        time.sleep(8)
        self.host.reconnect()
        # Past the time at which home would have replaced the task.
        time.sleep(9)
        self.release()
        self.home.souk("wait", job)
        self.assertEqual((self.writers(), self.home.column(job, "attempts")), (["a"], [1]))

    def test_across_a_long_partition_two_attempts_never_write_at_once(self):
        job = self.start_on_a("3s", *WRITER)
        self.host.cut_off()
        self.assert_b_takes_over(job, self.host.reconnect)

    def test_a_task_stops_at_the_end_of_its_lease_even_if_its_node_is_frozen(self):
        job = self.start_on_a("3s", *WRITER)
        self.worker.process.send_signal(signal.SIGSTOP)
        self.assert_b_takes_over(job, lambda: self.worker.process.send_signal(signal.SIGCONT))

    def test_a_scratch_task_runs_on_through_a_long_partition_and_one_result_counts(self):
        job = self.start_on_a("3s", "--scratch", *shell(
            f"cd {self.work}; echo $SOUK_NODE; touch on.$SOUK_NODE;"
            "until [ -e go.$SOUK_NODE ]; do sleep 0.05; done; touch ended.$SOUK_NODE"))
        self.host.cut_off()
        self.await_file("on.b")
        (self.work / "go.a").touch()
        self.await_file("ended.a")
        self.host.reconnect()
        self.home.souk("wait", job)
        self.assertEqual((self.home.logs(job), self.home.counts(job)["done"]), (b"a\n", 1))


class Reachability(GridTest):
    def test_nodes_that_only_dial_out_reach_each_other_through_their_gateway(self):
        hub, *others = network(self, "hub", "first", "second")
        gateway = self.node("gateway", *LISTEN, cpus=0, prefix=hub.prefix)
        others[0].drop("ip saddr 10.0.0.3")
        home = self.node("home", cpus=0, join=gateway, prefix=others[0].prefix)
        self.node("a", "--cluster", "far", join=gateway, prefix=others[1].prefix)
        self.assertTrue(home.souk("run", "seq", 500_000).stdout == numbered_lines(500_000))
        for host in others:
            host.run("! ss -Hltn | grep .")

    def test_a_node_that_only_dials_out_outlives_its_gateway(self):
        hub, spare, other = network(self, "hub", "spare", "other")
        gateway = self.node("gateway", *LISTEN, cpus=0, prefix=hub.prefix)
        home = self.node("home", *LISTEN, cpus=0, join=gateway, prefix=spare.prefix)
        worker = self.node("a", join=gateway, prefix=other.prefix)
        home.await_state("a", "up")
        gateway.kill()
        worker.kill()
        worker.start()
        home.finish("true")

    def test_nodes_that_listen_on_any_port_find_each_other_after_all_have_restarted(self):
        host, = network(self, "alone")
        home = self.node("home", "--listen", "127.0.0.1:0", cpus=0, prefix=host.prefix)
        nodes = [home, self.node("a", "--listen", "127.0.0.1:0", join=home, prefix=host.prefix)]
        for node in nodes:
            node.stop()
        for node in nodes:
            node.start()
        home.finish("true")

    def test_a_node_behind_a_firewall_works_although_it_listens(self):
        hub, *others = network(self, "hub", "first", "second")
        gateway = self.node("gateway", *LISTEN, cpus=0, prefix=hub.prefix)
        for host in others:
            host.drop("tcp dport 7700")
        home = self.node("home", *LISTEN, cpus=0, join=gateway, prefix=others[0].prefix)
        self.node("a", *LISTEN, join=gateway, prefix=others[1].prefix)
        home.finish("--array", "1-100", "true")

    def test_a_host_name_whose_first_address_is_unreachable_ipv6_still_connects(self):
        hub, other = network(self, "hub", "other")
        (self.root / "hosts").write_text("fd00::1 hub\n10.0.0.1 hub\n")
        (self.root / "gai.conf").write_text("label ::/0 1\nprecedence ::/0 40\nprecedence ::ffff:0:0/96 10\n")
        for number, host in enumerate([hub, other], 1):
            host.run(f"ip address add fd00::{number}/64 dev eth0 nodad;"
                     f"mount --bind {self.root}/hosts /etc/hosts;"
                     f"[ ! -e /etc/gai.conf ] || mount --bind {self.root}/gai.conf /etc/gai.conf;"
                     "getent ahosts hub | head -1 | grep -q fd00::1")
        hub.drop("meta nfproto ipv6")
        home = self.node("home", "--listen", "hub:7700", cpus=0, prefix=hub.prefix)
        worker = self.node("a", join=home, prefix=other.prefix)
        home.finish("true")
        worker.kill()
        worker.start()
        home.finish("true")

    def test_an_inviter_that_cannot_be_reached_is_named(self):
        hub, other = network(self, "hub", "other")
        invitation = self.node("home", *LISTEN, prefix=hub.prefix).text("invite")
        hub.cut_off()
        self.client(prefix=other.prefix).refuses(3, "10.0.0.1:7700.*firewall", "up", "--join", invitation)


class Clocks(GridTest):
    def test_setting_the_clock_a_month_ahead_changes_no_lease_or_limit(self):
        libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        if not libraries:
            self.skipTest("needs libfaketime")
        offsets = {name: self.root / f"{name}.offset" for name in ["home", "a"]}

        def faked(name):
            offsets[name].write_text("+0")
            return {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": str(offsets[name]),
                    "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1",
                    "FAKETIME_FORCE_MONOTONIC_FIX": "0", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        home = self.node("home", cpus=0, env=faked("home"))
        self.node("a", cpus=2, join=home, env=faked("a"))
        job = home.submit("--time-limit", "1h", *shell(HOLD))
        task = self.await_start(job)
        for offset in offsets.values():
            offset.write_text("+30d")
            home.finish("true")
            self.assertEqual(home.states(), {"home": "up", "a": "up"})
            self.assertNotIn(processes.state_of(task), "TZX")
        self.release()
        home.souk("wait", job)
        [result] = home.json("tasks", job)
        self.assertEqual(result["attempts"], 1)
        self.assertGreater(result["finished"] - result["started"], 29 * 86_400)
