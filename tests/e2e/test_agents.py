"""Agents that users write."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import HOLD, PATIENCE, SOUK, GridTest, shell, wait_until

BUILD = Path(SOUK).parents[1]


def agent(name, *arguments):
    return ["--agent", BUILD / "agents" / f"{name}.so", "--", *arguments]


def probe(*arguments):
    return agent("probe", *arguments)


def on(node):
    return ["--require", f"name={node}"]


def price_on(home, name):
    return next(round(node["price"], 6) for node in home.json("nodes") if node["name"] == name)


class AgentExamples(GridTest):
    def test_a_monte_carlo_agent_leaves_a_dear_node_and_gets_the_same_estimate(self):
        home = self.grid("a", "b")[0]
        calm = home.text("run", *on("a"), *agent("monte_carlo", 50, 10_000)).split()
        home.submit("--bid", 50, *on("a"), *shell(HOLD))
        wait_until(lambda: price_on(home, "a") == 50, "a is dear")
        self.assertEqual(home.text("run", "--bid", 20, *on("a"), *agent("monte_carlo", 50, 30)).split(),
                         [calm[0], "on", "b"])
        self.assertEqual(calm[2], "a")
        self.assertAlmostEqual(float(calm[0]), 3.1416, delta=0.01)

    def test_a_tour_summarises_a_file_on_each_node(self):
        home = self.grid("a", "b", "c")[0]
        (self.work / "a.log").write_text("one\n")
        (self.work / "b.log").write_text("one\ntwo\n")
        summary = ["a: 1 lines, 4 bytes", "b: 2 lines, 8 bytes", "c: no such file"]
        wait_until(lambda: home.text("run", *agent("tour", self.work / "NODE.log")).splitlines() == summary,
                   "the routers know every node")

    def test_callers_find_a_service_on_another_node(self):
        home = self.grid("a", "b")[0]
        callers = home.submit("--array", "1-20", *on("b"), *agent("tickets", "call", PATIENCE))
        service = home.submit(*on("a"), *agent("tickets", "serve"))
        home.souk("wait", callers)
        self.assertEqual(sorted(map(int, home.logs(callers).split())), list(range(1, 21)))
        self.assertEqual([node["labels"] for node in home.json("nodes")], [{}] * 3)
        home.souk("cancel", service)
        home.souk("wait", service, status=1)
        self.assertIn("no service", home.souk("run", *agent("tickets", "call", 1), status=1).stderr)

    def test_an_agent_bids_for_itself_within_the_bid_of_its_job_and_is_charged(self):
        home = self.node("home", cpus=0)
        self.node("a", "--floor-price", 1, join=home)
        job = home.submit("--bid", 10, *agent("thrifty", 10 ** 9, 2))
        wait_until(lambda: price_on(home, "a") == 2, "it bids its least")
        home.submit("--bid", 3, *shell(HOLD))
        wait_until(lambda: price_on(home, "a") == 6, "it matches a rival")
        home.submit("--bid", 30, *shell(HOLD))
        wait_until(lambda: price_on(home, "a") == 43, "it stops at its job's bid")
        wait_until(lambda: home.json("status", job)["spent"] > 0, "it has been charged")


class AgentMail(GridTest):
    def stream(self, *options):
        home = self.grid("a", "b")[0]
        job = home.finish("--array", "1-3", *options, *probe("stream", 5000, 2, "a", "b"))
        letters, moves = map(int, home.logs(job).split())
        self.assertEqual(letters, 10_000)
        self.assertGreaterEqual(moves, 150)

    def test_ten_thousand_letters_to_a_moving_agent_arrive_once_each_and_in_order(self):
        self.stream()

    def test_checkpoints_lose_and_repeat_no_letter(self):
        self.stream("--checkpoint-every", "0.2s")

    def test_clones_go_their_own_way_and_their_task_ends_with_the_last(self):
        home = self.grid("a", "b")[0]
        self.assertEqual(sorted(home.text("run", *on("a"), *probe("family", 3, "b")).splitlines()),
                         ["all heard", "clone 0 on b", "clone 1 on b", "clone 2 on b"])

        self.assertIn("too many clones", home.souk("run", *probe("family", 5000, "b"), status=1).stderr)


class AgentFaults(GridTest):
    def test_tasks_share_a_process(self):
        home = self.node("a")
        processes = home.text("run", "--array", "1-500", *probe("pid")).split()
        self.assertEqual((len(processes), len(set(processes))), (500, 1))

    def test_a_crash_or_a_hang_fails_its_task_alone(self):
        home = self.node("a")
        job = home.finish("--array", "1-100", "--grace", "3s", *probe("misbehave"), status=1)
        failures = {task["task"]: (task["reason"], task["exit_code"], task["signal"])
                    for task in home.json("tasks", job) if task["state"] != "done"}
        self.assertEqual(failures, {50: ("signal", None, 6), 60: ("exit", 1, None),
                                    70: ("time-limit", None, None), 80: ("exit", 1, None),
                                    90: ("exit", 3, None)})
        self.assertEqual(set(home.column(job, "attempts")), {1})
        self.assertEqual(home.logs(job, "--task", 60, "--stderr"), b"a tantrum\n")

    def test_a_wrong_library_is_refused_by_name(self):
        home = self.node("a")
        (self.work / "notes.so").write_text("text")
        home.refuses(2, "notes.so is not a shared library", "submit", "--agent", "notes.so")
        home.refuses(2, "take no placeholders", "submit", "--stage-in", "in-%{task}", *probe())
        home.refuses(127, "built for agent API 3 and this node has 2", "run", *agent("from_the_future"))

    def test_nodes_of_another_architecture_are_left_out_by_name(self):
        home = self.node("a")
        own = home.json("nodes")[0]["arch"]
        library = bytearray((BUILD / "agents/probe.so").read_bytes())
        library[18:20] = (21).to_bytes(2, "little")
        (self.work / "foreign.so").write_bytes(library)
        home.refuses(2, "is built for ppc64", "submit", "--require", f"arch={own}", "--agent", "foreign.so")
        verdict = f"is {own}, and the job is for ppc64"
        self.assertIn(f"no node fits it now: a {verdict}",
                      home.souk("submit", "--agent", "foreign.so").stderr)
        self.assertEqual([node["why"] for node in home.json("explain", 1)["nodes"]], [verdict])
        self.node("b", "--label", "arch=ppc64", join=home)
        self.assertIn("leaves out 1 node: b is ppc64", home.souk("submit", *probe("pid")).stderr)
        self.assertEqual(home.text("run", *probe("seek", "name", "b")),
                         f"node b is ppc64, and the job is for {own}")
        home.souk("wait", 1, status=1)
        self.assertIn(f"built for ppc64 and this node is {own}", home.column(1, "detail")[0])

    def test_the_boost_that_an_agent_was_built_with_travels_with_it(self):
        listing = subprocess.check_output(["ldd", BUILD / "agents/probe.so"], text=True)
        (name, path), = re.findall(r"(libboost_serialization\S+) => (\S+)", listing)
        rare = re.sub(r"\d", "9", name)
        folder = self.root / "boost"
        folder.mkdir()
        for source, copy in ((Path(path), rare), (BUILD / "agents/probe.so", "probe.so")):
            (folder / copy).write_bytes(source.read_bytes().replace(name.encode(), rare.encode()))
        home = self.node("home", cpus=0)
        job = home.submit(*on("a"), "--agent", folder / "probe.so", "--", "seek", "name", "b",
                          env={"LD_LIBRARY_PATH": str(folder)})
        shutil.rmtree(folder)
        for node in "ba":
            self.node(node, join=home)
        home.souk("wait", job)
        self.assertEqual(home.text("logs", job), "b")

    def test_an_agent_runs_with_its_own_cpp_library_if_that_is_not_the_systems(self):
        listing = subprocess.check_output(["ldd", BUILD / "agents/probe.so"], text=True)
        original = Path(re.findall(r"libstdc\+\+\S+ => (\S+)", listing)[0])
        (self.work / original.name).symlink_to(shutil.copy(original.resolve(), self.work))
        home = self.node("a")
        job = home.submit(*probe("maps"), env={"LD_LIBRARY_PATH": str(self.work)})
        home.souk("wait", job)
        self.assertRegex(home.text("logs", job), rf"{re.escape(str(home.directory))}/.*libstdc")

    def test_an_agent_moves_to_a_label_and_hears_why_it_cannot_move(self):
        home = self.grid("a")[0]
        self.node("b", "--label", "disk=fast", join=home)
        for arguments, answer in ((("disk", "fast"), "b"), (("disk", "slow"), "no node matches"),
                                  (("name", "c"), "there is no node c"),
                                  (("name", "home"), "node home sells no cores")):
            self.assertEqual(home.text("run", *on("a"), *probe("seek", *arguments)), answer)


class AgentFiles(GridTest):
    def test_files_that_an_agent_writes_on_its_way_come_home_from_inside_its_directory_only(self):
        home = self.grid("a", "b")[0]
        (self.work / "in").write_text("read\n")
        home.finish("--array", "1-3", *on("a"), "--stage-in", "in", "--stage-out", "out/%{task}",
                    *probe("copy", "b", "in", "out/%{task}"))
        self.assertEqual([self.lines_of(f"out/{task}") for task in "123"], [["from a", "read on b"]] * 3)
        for path, complaint in (("other", "no file x"), ("../x", "not a plain path")):
            job = home.finish("--stage-out", "x", *probe("copy", "b", "in", path), status=1)
            self.assertEqual(home.column(job, "reason"), ["missing-output"])
            self.assertIn(complaint, home.column(job, "detail")[0])

    def test_a_step_of_a_workflow_may_be_an_agent_that_reads_and_writes_files_and_gets_mail(self):
        home = self.grid("a", "b")[0]
        shutil.copy(BUILD / "agents/probe.so", self.work)
        first = "[[task]]\nname = 'first'\nrequire = 'name=a'\nshell = 'echo made > in'\noutputs = 'in'\n"
        roam = ("[[task]]\nname = 'roam'\narray = '7-8'\nrequire = 'name=a'\ninputs = 'in'\n"
                "agent = ['probe.so', 'copy', 'b', 'in', 'part-%{task}']\noutputs = 'part-%{task}'\n")
        last = "[[task]]\nname = 'last'\nshell = 'cat part-* > all'\ninputs = 'part-*'\noutputs = 'all'\n"
        mail = "[[task]]\nname = 'mail'\narray = '1-2'\nagent = ['probe.so', 'stream', 9, 1, 'a', 'b']\n"
        for name, text in (("files", first + roam + last), ("mail", first + mail), ("two", mail + roam)):
            (self.work / f"{name}.toml").write_text(text)
        job = home.finish("--bid", 5, "files.toml")
        self.assertEqual(self.lines_of("all"), ["from a", "made on b"] * 2)
        self.assertEqual(home.column(job, "hops"), [None, 1, 1, None])
        self.assertRegex(home.text("run", "mail.toml"), r"\A9 ")
        home.refuses(2, "two.toml:10: only one step", "submit", "two.toml")


class AgentMoves(GridTest):
    def diary(self):
        return [(line.split()[0], int(line.split()[1])) for line in self.lines_of("diary")]

    def await_entry(self, node, after=0):
        wait_until(lambda: any(entry[0] == node for entry in self.diary()[after:]), f"it works on {node}")

    def test_listings_show_where_an_agent_is_and_its_hops_to_its_own_account(self):
        home = self.grid("a", "b")[0]
        job = home.submit(*on("a"), *probe("stay", "b", self.work))

        def seen_by(client):
            return [(one["id"], one["node"], one["hops"]) for one in client.json("agents")
                    if one["kind"] == "user"]
        wait_until(lambda: seen_by(home) == [("user-1.1@home", "b", 1)], "it is listed on b")
        self.assertEqual(seen_by(self.user("alice", home)), [])
        self.assert_has(home.json("tasks", job)[0], state="running", node="b", hops=1)
        self.release()
        home.souk("wait", job)
        self.assert_has(home.json("tasks", job)[0], state="done", node="b", hops=1)
        self.assertRegex(home.text("tasks", job), r"HOPS\n1 +done +b .* 1\Z")

    def test_an_agent_goes_on_where_it_was_when_either_of_its_nodes_drains(self):
        home = self.grid("a")[0]
        job = home.submit(*probe("stay", "a", self.work))
        self.await_entry("a")
        self.node("b", join=home)
        home.souk("drain", "a", "--wait")
        self.await_entry("b")
        home.souk("cancel", job)
        home.souk("wait", job, status=1)
        home.souk("resume", "a")
        first = len(self.diary())
        job = home.submit(*on("a"), *probe("stay", "b", self.work))
        self.await_entry("b", first)
        home.souk("drain", "b", "--wait")
        self.await_entry("a", first)
        self.release()
        home.souk("wait", job)
        self.assertEqual((home.text("logs", job), home.column(job, "attempts")), ("a", [1]))
        for counts in (self.diary()[:first], self.diary()[first:]):
            self.assertEqual(sorted({count for _, count in counts}), list(range(1, counts[-1][1] + 1)))
            self.assertEqual([count for _, count in counts], sorted(count for _, count in counts))

    def test_an_agent_lost_with_a_node_that_it_visits_goes_on_from_its_checkpoint(self):
        home, _, visited = self.grid("a", "b", options=("--lease", "3s"))
        job = home.submit("--checkpoint-every", "0.5s", *on("a"), *probe("stay", "b", self.work))
        wait_until(lambda: len(self.diary()) > 150, "it has been checkpointed")
        visited.kill()
        entries = len(self.diary())
        visited.start()
        self.await_entry("b", entries)
        self.release()
        home.souk("wait", job)
        self.assertGreater(self.diary()[entries][1], 1)


class AgentAccounts(GridTest):
    def test_one_account_reaches_neither_the_agents_nor_the_services_nor_the_files_of_another(self):
        home = self.node("a", cpus=2)
        alice = self.user("alice", home)
        home.submit(*probe("name", self.work / "name"))
        home.submit(*agent("tickets", "serve"))
        name = self.await_file("name").read_text().split()
        for client, greeting, sight in ((home, "welcome", "readable"), (alice, "gone", "hidden")):
            self.assertEqual(client.text("run", *probe("write", *name)), greeting)
            self.assertEqual(client.text("run", *probe("read", self.work / "name")), sight)
        self.assertEqual(home.text("run", *agent("tickets", "call", PATIENCE)), "1")
        self.assertIn("no service", alice.souk("run", *agent("tickets", "call", 1), status=1).stderr)
