"""Finding nodes, and reaching them, as routers and gateways die."""
import re

from harness import GridTest, numbered_lines, shell, wait_until
from hosts import network

LISTEN = ["--listen", "0.0.0.0:7700"]
WHERE = shell("echo $SOUK_NODE")


def offers(node, *options):
    return {offer["node"]: offer for offer in node.json("route", "--scratch", *options)["offers"]}


def routers_to(offer):
    return [(router["node"], router["cluster"]) for router in offer["routers"] if router["level"] == 0]


class NamedClusters(GridTest):
    def test_thirty_nodes_in_three_levels_outlive_the_top_router_and_the_node_they_joined_through(self):
        hub, = network(self, "hub")
        first = self.node("first", "--cluster", "r0/c0", prefix=hub.prefix)
        # It listens, which ranks it above the older node that everyone joins through.
        top = self.node("top", "--cluster", "r0/c0", *LISTEN, join=first, prefix=hub.prefix)
        nodes = [self.node(f"n{number}", "--cluster", f"r{number % 3}/c{number // 3 % 3}", "--label",
                           f"number={number}", join=first, prefix=hub.prefix) for number in range(28)]
        home = nodes[4]
        wanted = ["--require", "number=26"]
        offer = wait_until(lambda: offers(home, *wanted).get("n26"), "n26 is found")
        self.assertEqual([cluster for _, cluster in routers_to(offer)], ["r1/c1", "r1", "", "r2", "r2/c2"])
        wait_until(lambda: ("top", "") in routers_to(offers(home, *wanted).get("n26", offer)),
                   "top routes for the whole grid")
        job = home.submit("--array", "1-60", *shell("until [ -e go ]; do sleep 0.2; done; echo $SOUK_TASK"))
        home.await_count(job, "running", 30)
        first.kill()
        top.kill()
        for number in (26, 0, 13):
            found = home.souk("run", "--require", f"number={number}", "--bid", "100", *WHERE)
            self.assertEqual(found.stdout, f"n{number}\n".encode())
        self.release()
        home.await_count(job, "done", 55)
        # Restarted, they say at once that their tasks are gone, which spares the test a lease.
        first.start()
        top.start()
        home.souk("wait", job)
        self.assertEqual(home.logs(job), numbered_lines(60))

    def test_a_router_that_comes_back_in_another_cluster_loses_its_members(self):
        first = self.node("a", "--cluster", "x")
        home, _ = (self.node(name, "--cluster", "x", join=first) for name in "bc")
        first.stop()
        first.options = ["--cpus", 1, "--cluster", "z"]
        first.start()

        def clusters_on_the_way():
            return {router["cluster"] for router in offers(home).get("c", {"routers": []})["routers"]}
        wait_until(lambda: clusters_on_the_way() == {"x"}, "c is found within x")

    def test_route_says_so_when_no_node_fits(self):
        home, _ = self.grid("a")
        self.assertEqual(list(wait_until(lambda: offers(home), "a is found")), ["a"])
        self.assertRegex(home.text("route"), r"\na +1 +1 +")
        result = home.souk("route", "--cpus", "2")
        self.assertEqual(result.stdout, b"")
        self.assertIn("no node offers", result.stderr)


class MeasuredClusters(GridTest):
    def test_a_large_cluster_splits_itself_and_every_node_is_still_found(self):
        grid = self.client()
        grid.souk("up", "--nodes", "40", "--cpus", "1")

        def has_split():
            loads = [[int(load) for load in re.findall(r"\d+", agent["remark"])[1:]]
                     for agent in grid.json("agents") if agent["remark"].startswith("level")]
            return any(len(levels) > 1 for levels in loads) and all(max(levels) <= 32 for levels in loads)
        wait_until(has_split, "there are two levels and no cluster has over 32 members")
        job = grid.submit("--array", "1-40", *shell("until [ -e go ]; do sleep 0.2; done"))
        grid.await_count(job, "running", 40)
        self.assertEqual(len(set(grid.column(job, "node"))), 40)
        self.release()
        grid.souk("wait", job)
        grid.souk("down")


class DialOut(GridTest):
    def start_two_behind_one_hub(self, *far_options):
        hub, spare, *others = network(self, "hub", "spare", "first", "second")
        others[0].drop("ip saddr 10.0.0.4")
        self.gateway = self.node("gateway", *LISTEN, cpus=0, prefix=hub.prefix)
        self.node("spare", *LISTEN, cpus=0, join=self.gateway, prefix=spare.prefix)
        return [self.node("a", "--label", "side=a", join=self.gateway, prefix=others[0].prefix),
                self.node("b", "--label", "side=b", *far_options, join=self.gateway, prefix=others[1].prefix)]

    def assert_run_each_others_jobs(self, a, b):
        self.assertEqual(a.text("run", "--require", "side=b", *WHERE), "b")
        self.assertEqual(b.text("run", "--require", "side=a", *WHERE), "a")

    def test_two_that_only_dial_out_run_each_others_jobs_along_the_path_that_route_shows(self):
        a, b = self.start_two_behind_one_hub()
        self.assert_run_each_others_jobs(a, b)
        relays = wait_until(lambda: offers(a).get("b", {}).get("relays"), "a path has been found")
        self.assertLessEqual(set(relays), {"gateway", "spare"})
        self.gateway.kill()
        self.assert_run_each_others_jobs(a, b)

    def test_in_different_clusters_they_go_on_when_the_node_that_invited_both_dies(self):
        a, b = self.start_two_behind_one_hub("--cluster", "far")
        self.assert_run_each_others_jobs(a, b)
        self.gateway.kill()
        self.assert_run_each_others_jobs(a, b)
        a.await_state("b", "up")
