"""Each mistake gets one clear line and the right exit status."""
import socket

from harness import HOLD, GridTest, shell, wait_until


class BadUsage(GridTest):
    def test_bad_commands_and_options_exit_2(self):
        client = self.client()
        for pattern, *words in [
                ("no command 'frob'", "frob"), ("no option --frob", "nodes", "--frob"),
                ("needs JOB", "logs"), ("PROGRAM", "submit"), ("did not expect", "down", "now"),
                ("--name needs a value", "run", "--name", "--", "true"),
                ("--cpus is given twice", "up", "--cpus", "1", "--cpus", "2"),
                ("--expires.*zero", "invite", "--expires", "0s"),
                ("--timeout.*unit", "wait", "1", "--timeout", "5"),
                ("--state", "tasks", "1", "--state", "odd"), ("--uses", "invite", "--uses", "0"),
                ("HOST:PORT", "node", "--listen", "7700"), ("--name", "node", "--name", "a@b"),
                ("--lease", "up", "--lease", "1ms"), ("KEY=VALUE", "up", "--label", "gpu"),
                ("cannot read absent", "node", "--config", "absent"), ("cannot read", "restore", "absent")]:
            with self.subTest(words):
                client.refuses(2, pattern, *words)
        self.assertFalse(client.directory.exists())

    def test_bad_job_options_are_named_before_any_grid_is_started(self):
        client = self.client()
        for option, value in [
                ("--array", "9-1"), ("--array", "1-"), ("--array", "1-9:0"), ("--array", ""),
                ("--array", "1-99999999999999999999"), ("--cpus", "0"), ("--mem", "512"), ("--bid", "-1"),
                ("--bid", "nan"), ("--time-limit", "10"), ("--time-limit", "0s"), ("--require", "gpu"),
                ("--env", "UNSET"), ("--env", "SOUK_TASK=1"), ("--retries", "1.5"), ("--stdout", "out/")]:
            with self.subTest(option=option, value=value):
                client.refuses(2, option, "run", option, value, "--", "true")
        self.assertFalse(client.directory.exists())

    def test_bad_files_are_named_with_the_line(self):
        (self.work / "node.toml").write_text('name = "a"\ncpus = "many"\n')
        self.client().refuses(2, "node.toml:2", "node", "--config", "node.toml")
        (self.work / "list").write_bytes(b"a\nb\0\n")
        self.client().refuses(2, "list:2", "submit", "--each-line", "list", "--", "true")
        self.client().refuses(2, "no lines", "submit", "--each-line", "-", "--", "true")

    def test_commands_exit_3_without_a_grid(self):
        for words in ["nodes", "status", "agents", "prices", "invite", "wait 1", "submit true", "backup b"]:
            with self.subTest(words):
                self.client().refuses(3, "no grid", *words.split())

    def test_unknown_jobs_tasks_and_nodes_exit_2(self):
        node = self.node("a")
        node.refuses(2, "job", "status", "last")
        for command in ["status", "tasks", "logs", "wait", "cancel", "forget", "retry", "explain"]:
            with self.subTest(command):
                node.refuses(2, "no job 7", command, "7")
        node.refuses(2, "not a job", "status", "seven")
        node.refuses(2, "no task 9", "logs", node.finish("true"), "--task", "9")
        for words in ["drain b", "resume b", "remove b", "status 1@b"]:
            node.refuses(2, "no node is named 'b'", *words.split())

    def test_a_missing_program_is_named(self):
        node = self.node("a")
        node.refuses(127, "no-such-program", "run", "--", "no-such-program")
        self.assertEqual(node.column("last", "reason"), ["cannot-start"])
        self.assertIn("no-such-program", node.souk("submit", "no-such-program").stderr)
        node.refuses(127, "sh -c", "run", "echo hello")
        (self.work / "mine").touch(0o700)
        node.refuses(127, r"write \./mine", "run", "mine")
        node.refuses(127, "full path", "run", "--scratch", "./mine")

    def test_a_running_job_cannot_be_forgotten_or_retried(self):
        node = self.node("a")
        job = node.submit(*shell(HOLD))
        node.refuses(1, f"job {job} has not ended.*cancel", "forget", job)
        node.refuses(1, "cancel|wait", "retry", job)

    def test_repeated_lines_may_not_share_an_output_file(self):
        node = self.node("a")
        (self.work / "list").write_text("x\ny\nz\ny\n")
        node.refuses(2, "line 'y' comes twice", "submit", "--each-line=list", "--stdout=o/%{line}", "true")
        failure = node.souk("run", "--each-line=list", "--stdout=o/%{line}.%{task}", "false", status=1)
        self.assertRegex(failure.stderr, r"4 tasks, such as task \d: exit code 1")
        node.refuses(2, "line 'y' comes twice", "retry", "last", "--stderr=e/%{line}")

    def test_every_listed_command_has_help_that_says_node(self):
        overview = self.client().text("--help")
        commands = [line.split()[0] for line in overview.splitlines() if line.startswith("  ")]
        self.assertEqual(commands[:2], ["run", "submit"])
        for command in set(commands) - {"sim"}:
            text = self.client().text(command, "--help")
            self.assertIn(f"Usage: souk {command}", text)
            self.assertNotIn("container", text)
        self.assertRegex(self.client().text("--version"), r"^souk \d+\.\d+")


class BadJoins(GridTest):
    def test_an_invitation_admits_as_many_as_it_says(self):
        home = self.node("home")
        invitation = home.text("invite", "--uses", 2)
        for name in "ab":
            self.node(name, "--join", invitation)
        self.client().refuses(2, "used up", "node", "--name", "c", "--join", invitation)
        self.client().refuses(2, "used up", "up", "--name", "c", "--join", invitation)
        self.assertEqual(set(home.states()), {"home", "a", "b"})

    def test_wrong_and_expired_invitations_are_refused(self):
        home = self.node("home")
        self.client().refuses(2, "not an invitation", "node", "--join", "hello")
        self.client().refuses(2, "cut short", "node", "--join", home.text("invite")[:-9])
        self.client().refuses(2, "expired", "node", "--join", home.text("invite", "--expires", "1ms"))

    def test_a_taken_name_is_refused_and_does_not_use_the_invitation(self):
        invitation = self.node("home").text("invite")
        self.client("b").refuses(2, "named home", "node", "--name", "home", "--join", invitation)
        self.node("b", "--join", invitation)

    def test_a_taken_port_is_refused(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            for command in ["node", "up"]:
                self.client().refuses(1, f"{address}.*in use", command, "--listen", address)

    def test_a_second_node_in_one_directory_is_refused(self):
        node = self.node("a")
        node.refuses(1, f"already running.*{node.process.pid}", "node")
        node.finish("true")

    def test_a_removed_node_stops_and_cannot_return(self):
        home, worker = self.grid("a")
        home.souk("remove", "a")
        wait_until(lambda: worker.process.poll() == 1, "the removed node has stopped")
        self.assertEqual(home.states(), {"home": "up"})
        worker.refuses(1, "removed", "node")
