"""Agents that users write."""
import shutil
import subprocess
from pathlib import Path

from harness import HOLD, PATIENCE, SOUK, GridTest, shell, wait_until

BUILD = Path(SOUK).parents[1]
SOURCE = Path(__file__).resolve().parents[2]


def agent(name, *arguments):
    return ["--agent", BUILD / "agents" / f"{name}.so", "--", *arguments]


def probe(*arguments):
    return agent("probe", *arguments)


def on(node):
    return ["--require", f"name={node}"]


def price_on(home, name):
    return next(round(node["price"], 6) for node in home.json("nodes") if node["name"] == name)


class AgentPackage(GridTest):
    def test_an_agent_built_outside_gives_the_same_answer_moved_ten_times_as_unmoved(self):
        project = shutil.copytree(SOURCE / "examples/agents/first", self.root / "project")
        prefix = self.root / "prefix"
        for words in (["--install", BUILD, "--prefix", prefix],
                      ["-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}"],
                      ["--build", project / "build"]):
            ended = subprocess.run(["cmake", *words], capture_output=True, text=True, timeout=3 * PATIENCE)
            self.assertEqual(ended.returncode, 0, ended.stdout + ended.stderr)
        library = project / "build/libwanderer.so"
        home = self.node("home", cpus=0)
        jobs = [home.submit(*on("a"), "--agent", library, "--", *route) for route in ([], ["b", "a"])]
        shutil.rmtree(project)
        for name in "ba":
            self.node(name, join=home)
        home.souk("wait", *jobs)
        total = sum(number * number for number in range(1_000_001))
        self.assertEqual([home.text("logs", job) for job in jobs],
                         [f"{total} after 0 moves", f"{total} after 10 moves"])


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
        home.refuses(2, "no --stage-out", "submit", "--stage-out", "out", *probe())
        home.refuses(127, "built for agent API 2 and this node has 1", "run", *agent("from_the_future"))
        library = bytearray((BUILD / "agents/probe.so").read_bytes())
        library[18:20] = (21).to_bytes(2, "little")
        (self.work / "foreign.so").write_bytes(library)
        home.refuses(127, "foreign.so is built for ppc64", "run", "--agent", "foreign.so")

    def test_an_agent_moves_to_a_label_and_hears_why_it_cannot_move(self):
        home = self.grid("a")[0]
        self.node("b", "--label", "disk=fast", join=home)
        for arguments, answer in ((("disk", "fast"), "b"), (("disk", "slow"), "no node matches"),
                                  (("name", "c"), "there is no node c"),
                                  (("name", "home"), "node home sells no cores")):
            self.assertEqual(home.text("run", *on("a"), *probe("seek", *arguments)), answer)


class AgentMoves(GridTest):
    def diary(self):
        return [(line.split()[0], int(line.split()[1])) for line in self.lines_of("diary")]

    def await_entry(self, node, after=0):
        wait_until(lambda: any(entry[0] == node for entry in self.diary()[after:]), f"it works on {node}")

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
