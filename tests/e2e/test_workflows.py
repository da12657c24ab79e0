"""Workflow files, sweeps over tables, and jobs that wait for others."""
import csv
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import HOLD, SOUK, GridTest, shell, wait_until
from hosts import network

SEISMIC = Path(SOUK).resolve().parents[1] / "examples/seismic"
LISTEN = ["--listen", "0.0.0.0:7700"]
AWKWARD = ["a b; $(x)", "it's \"quoted\"", "two\nlines", "*", "%{task} `x` \\"]


def write_flow(test, *tasks):
    """Each task is a dictionary of strings and lists of them, which TOML spells much as Python does."""
    def spell(value):
        return f"'''{value}'''" if isinstance(value, str) else repr(value).replace("True", "true")
    (test.work / "flow.toml").write_text("".join(
        "[[task]]\n" + "".join(f"{key} = {spell(value)}\n" for key, value in task.items()) for task in tasks))
    return "flow.toml"


def write_table(test, encoding="utf-8", separator=","):
    with open(test.work / "rows.csv", "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["Seed", "note"], *enumerate(AWKWARD)])
    return "rows.csv"


class Descriptions(GridTest):
    def test_a_dry_run_needs_no_grid_and_a_shell_reads_its_values_back(self):
        for form in [("utf-8", ","), ("utf-8-sig", ";"), ("utf-16", "\t")]:
            table = write_table(self, *form)
            text = self.client().submit("--dry-run", "--each-row", table, "echo", "%{note}")
            self.assertEqual(shlex.split(text)[1::2], AWKWARD)

    def test_a_dry_run_of_a_huge_array_starts_to_print_at_once(self):
        process = self.client().popen("submit", "--dry-run", "--array", "1-1000000000", "echo", "%{task}")
        self.assertEqual(process.stdout.read(14), b"echo 1\necho 2\n")

    def test_a_workflow_saved_on_windows_gives_the_same_commands(self):
        path = self.work / write_flow(self, {"name": "b", "needs": ["a"], "shell": "echo é\necho b"},
                                      {"name": "a", "command": ["echo", "a b"]})
        text = path.read_text().replace("\n", "\r\n")
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            path.write_bytes(text.encode(encoding))
            self.assertEqual(self.client().submit("--dry-run", path),
                             "echo 'a b'\n/bin/sh -c 'echo é\necho b'")

    def test_mistakes_are_refused_before_a_grid_is_needed(self):
        flow = write_flow(self, {"name": "a", "needs": ["b"], "shell": "true"},
                          {"name": "b", "needs": ["a"], "shell": "true"})
        self.client().refuses(2, "flow.toml:1: there is a cycle: a needs b, which needs a", "submit", flow)
        self.client().refuses(2, "no column sead, only Seed, note", "submit", "--each-row", write_table(self),
                              "echo", "%{sead}")
        self.client().refuses(2, "leave out --bid", "submit", "--bid", 1, "--deadline", "1h", "true")

    def test_the_graph_of_a_file_has_its_names_escaped(self):
        flow = write_flow(self, {"name": 'a "b" \\', "shell": "true", "outputs": ["f"]},
                          {"name": "c", "shell": "true", "inputs": ["f"]})
        self.assertIn(r'"a \"b\" \\" -> "c";', self.client().text("graph", flow))


class Sweeps(GridTest):
    def test_rows_reach_their_tasks_as_text_and_are_listed(self):
        home = self.node("home")
        job = home.finish("--each-row", write_table(self), "--stdout", "%{seed}.out",
                          "printf", "%s", "%{note}")
        self.assertEqual([(self.work / f"{seed}.out").read_text() for seed in range(len(AWKWARD))], AWKWARD)
        self.assertEqual(home.column(job, "parameters"),
                         [{"Seed": str(seed), "note": note} for seed, note in enumerate(AWKWARD)])

    def test_values_stay_text_in_a_shell_whatever_the_quotes_around_them(self):
        flow = write_flow(self, {"name": "a", "each-row": write_table(self),
                                 "shell": """printf '<%s>' %{note} "%{note}" '%{note}' """})
        self.assertEqual(self.node("home").text("run", flow), "".join(f"<{note}>" * 3 for note in AWKWARD))

    def test_no_more_tasks_run_at_once_than_allowed(self):
        home, *_ = self.grid("a", "b", cpus=2)
        job = home.submit("--array", "1-12", "--max-running", 2,
                          *shell(f"echo 1 >> log; {HOLD}; echo -1 >> log"))
        home.await_count(job, "running", 2)
        # The other cores are found, and free for others.
        home.finish("--array", "1-4", "true")
        self.release()
        home.souk("wait", job)
        changes = [int(line) for line in self.lines_of("log")]
        self.assertEqual(max(sum(changes[:end]) for end in range(len(changes))), 2)


class Dependencies(GridTest):
    def test_a_failure_stops_only_its_dependents_and_a_retry_goes_on_from_there(self):
        home, *_ = self.grid("a", "b")
        flow = write_flow(
            self, {"name": "sum", "shell": "cat b-* > all", "inputs": ["b-*"], "outputs": ["all"]},
            {"name": "a", "array": "1-3", "outputs": ["a-%{task}"],
             "shell": f"echo %{{task}} | tee -a {self.work}/ran > a-%{{task}};"
                      '[ %{task} != 2 ] || [ "$FIXED" ]\n'},
            {"name": "b", "array": "1-3", "shell": "tee b-%{task} < a-%{task}", "inputs": ["a-%{task}"],
             "outputs": ["b-%{task}"]})
        job = home.finish(flow, status=1)
        self.assertEqual(dict(zip(home.column(job, "name"), home.column(job, "reason"))),
                         {"a:1": None, "a:2": "exit", "a:3": None, "b:1": None, "b:2": "dependency",
                          "b:3": None, "sum": "dependency"})
        self.assertIn(r'"b\n2 of 3 tasks done, 1 failed"', home.text("graph", job))
        home.souk("retry", job, "--env", "FIXED=1", "--mem", "64M", "--wait")
        self.assertEqual(self.lines_of("all"), ["1", "2", "3"])
        self.assertEqual(sorted(self.lines_of("ran")), ["1", "2", "2", "3"])
        self.assertEqual([home.logs(job, "--task", name) for name in ["b:3", "b"]], [b"3\n", b"1\n2\n3\n"])

    def test_needs_orders_tasks_that_run_in_place(self):
        flow = write_flow(self, {"name": "last", "needs": ["first"], "shell": "cat 1 2 3"},
                          {"name": "first", "array": "1-3", "shell": "echo %{task} > %{task}"})
        self.assertEqual(self.node("home", cpus=4).text("run", flow), "1\n2\n3")

    def test_a_file_that_another_task_reads_comes_home_only_if_it_is_kept(self):
        flow = write_flow(self, {"name": "a", "shell": "touch read unread", "outputs": ["read", "unread"]},
                          {"name": "b", "shell": "touch kept", "outputs": ["kept"], "keep": True},
                          {"name": "c", "shell": "cat read kept", "inputs": ["read", "kept"]})
        self.grid("a")[0].finish(flow)
        self.assertEqual({path.name for path in self.work.iterdir()}, {flow, "unread", "kept"})

    def test_a_job_starts_only_after_the_job_at_another_home_that_it_names(self):
        home, worker = self.grid("a", cpus=2)
        first = worker.submit(*shell(f"{HOLD}; echo first > result"))
        second = home.submit("--after", f"{first}@a", "cat", "result")
        self.await_start(first)
        home.finish("true")
        self.assertEqual(home.counts(second)["queued"], 1)
        self.release()
        home.souk("wait", second)
        self.assertEqual(home.logs(second), b"first\n")

    def test_of_one_tasks_outputs_those_that_nobody_reads_come_home(self):
        self.node("a").finish(write_flow(
            self, {"name": "make", "shell": "mkdir d; echo 1 > d/used; echo 2 > d/log", "outputs": ["d/"]},
            {"name": "use", "shell": "cp d/used result", "inputs": ["d/used"], "outputs": ["result"]}))
        self.assertEqual([self.lines_of(name) for name in ("d/used", "d/log", "result")], [[], ["2"], ["1"]])

    def test_a_workflow_goes_on_after_its_home_is_killed_and_after_it_moves(self):
        home, other, _ = self.grid("a", "b")
        job = home.submit(write_flow(
            self, {"name": "make", "shell": "echo 7 > made", "outputs": ["made"]},
            {"name": "gate", "needs": ["make"], "shell": HOLD},
            {"name": "use", "needs": ["gate"], "shell": "cp made out", "inputs": ["made"],
             "outputs": ["out"]}))
        self.await_start(job)
        home.kill()
        home.start().souk("drain", "home", "--wait")
        home.stop()
        self.release()
        other.souk("wait", f"{job}@home")
        self.assertEqual(self.lines_of("out"), ["7"])
        self.assertEqual(other.column(f"{job}@home", "attempts"), [1, 1, 1])

    def test_a_job_after_one_that_was_lost_with_its_home_fails(self):
        home, other = self.grid("a")
        first = home.submit("--require", "never=true", "true")
        second = other.submit("--after", f"{first}@home", "true")
        home.kill()
        other.souk("remove", "home", "--force")
        self.assertIn("lost with its home", other.souk("wait", second, status=1).stderr)

    def test_a_job_after_one_that_failed_never_runs(self):
        home = self.node("home")
        job = home.finish("--after", home.submit("false"), "touch", "ran", status=1)
        self.assertEqual((home.column(job, "reason"), (self.work / "ran").exists()), (["dependency"], False))
        home.refuses(2, "there is no job 99", "submit", "--after", 99, "true")


class Seismic(GridTest):
    def start_survey(self):
        """On three workers, to each of which the directory of submission is another, and empty."""
        for name in ["shoot", "filter", "migrate", "stack", "workflow.toml"]:
            shutil.copy(SEISMIC / name, self.work)
        hub, *hosts = network(self, "hub", "first", "second", "third")
        self.home = self.node("home", *LISTEN, "--lease", "3s", cpus=0, prefix=hub.prefix)
        self.workers = {}
        for host in hosts:
            host.run(f"mount -t tmpfs none {self.work}")
            self.workers[host.name] = self.node(host.name, *LISTEN, join=self.home, prefix=host.prefix)
        return self.home.submit("workflow.toml")

    def assert_same_as_serial(self, job):
        self.home.souk("wait", job)
        self.home.souk("fetch", job)
        serial = subprocess.run([SEISMIC / "serial.sh"], capture_output=True, check=True).stdout
        self.assertTrue((self.work / "section.pgm").read_bytes() == serial)

    def test_the_serial_picture_shows_the_reflectors_at_their_depths(self):
        picture = subprocess.run([SEISMIC / "serial.sh"], capture_output=True, check=True).stdout
        # 1000 m from the left, in cells of 5 m. The trough is dark, with fainter bright lobes beside it.
        column = picture[-600 * 260:][200::600]
        peaks = [depth for depth in range(10, 259)
                 if column[depth] > 240 and column[depth - 1] < column[depth] >= column[depth + 1]]
        self.assertEqual((peaks, column.index(min(column))), ([48, 180, 210], 128))

    def test_three_nodes_that_share_no_files_give_the_bytes_of_a_serial_run(self):
        job = self.start_survey()
        self.assert_same_as_serial(job)
        self.assertGreater(len(set(self.home.column(job, "node"))), 1)

    def test_the_bytes_are_the_same_when_a_worker_is_killed_midway(self):
        def holder():
            return next((task["node"] for task in self.home.json("tasks", job, "--state", "done")), None)
        job = self.start_survey()
        self.workers[wait_until(holder, "a node holds a file that later tasks need")].kill()
        self.assertLess(self.home.counts(job)["done"], 73)
        self.assert_same_as_serial(job)
