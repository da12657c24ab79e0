"""`souk up`, `souk down` and the state directory."""
import os
import re
import shutil
import stat

import processes
from harness import HOLD, SOUK, GridTest, shell, wait_until


class LocalGrid(GridTest):
    def test_run_starts_a_grid_only_if_none_was_ever_set_up(self):
        client = self.client()
        self.assertEqual(client.text("run", "echo", "hello"), "hello")
        self.assertEqual(stat.S_IMODE(client.directory.stat().st_mode), 0o700)
        client.souk("down")
        wait_until(lambda: not processes.descendants(), "every process is gone")
        client.refuses(3, "souk up", "run", "true")

    def test_first_runs_at_once_share_one_grid(self):
        clients = [self.client().popen("run", "echo", number) for number in range(4)]
        self.assertEqual([client.communicate()[0] for client in clients], [b"0\n", b"1\n", b"2\n", b"3\n"])

    def test_the_default_directory_is_per_host_and_dir_overrides_it(self):
        client = self.client()
        client.souk("up", env={"SOUK_DIR": ""})
        [directory] = (self.root / ".local/state/souk").iterdir()
        self.assertIn(directory.name, client.text("--dir", directory, "nodes"))
        self.assertEqual(len(client.json("nodes", "--dir", directory)), 1)

    def test_up_remembers_its_options(self):
        client = self.client()
        client.souk("up", "--nodes", 3, "--cpus", 2, "--mem", "1g", "--label", "a=b c", "--cluster", "eu/x")
        first = client.json("nodes")
        self.assertEqual([(node["name"], node["state"], node["cpus"]) for node in first],
                         [("n1", "up", 2), ("n2", "up", 2), ("n3", "up", 2)])
        self.assertIn("already up", client.souk("up").stderr)
        client.refuses(1, "souk down", "up", "--cpus", 1)
        client.souk("down")
        client.souk("up")
        self.assertEqual(client.json("nodes"), first)
        client.souk("down")
        self.assertIn("left 1 node", client.souk("up", "--nodes", 2).stderr)

    def test_up_reset_forgets_the_options_and_node_says_that_it_does_not_use_them(self):
        client = self.client()
        client.souk("up", "--label", "a=b")
        client.refuses(1, "souk down", "up", "--reset")
        client.souk("down")
        client.start().stop()
        self.assertRegex(client.log.read_text(), "^souk: not using .*--config .*up.toml\n")
        for options in [["--reset"], []]:
            client.souk("up", *options)
            self.assertEqual(client.json("nodes")[0]["labels"], {})
            client.souk("down")

    def test_up_keeps_only_the_previous_log(self):
        client = self.client()
        for cpus in [3, 2, 1]:
            client.souk("up", "--cpus", cpus)
            client.souk("down")
        logs = {log.name: re.findall(r"\d cpus?", log.read_text()) for log in client.directory.glob("*.log*")}
        self.assertEqual(logs, {"node.log": ["1 cpu"], "node.log.1": ["2 cpus"]})

    def test_a_node_works_with_its_standard_streams_closed(self):
        self.client(prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]).popen("node")
        wait_until(lambda: self.client().souk("nodes", status=None).returncode == 0, "the node answers")
        self.assertEqual(self.client().text("run", "echo", "hello"), "hello")

    def test_jobs_go_on_after_down_and_up(self):
        client = self.client()
        client.souk("up", "--nodes", 2, "--cpus", 1)
        job = client.submit("--array", "1-6", *shell(f"{HOLD}; echo $SOUK_TASK"))
        client.await_count(job, "running", 2)
        client.souk("down")
        wait_until(lambda: not processes.descendants(), "every process is gone")
        self.release()
        client.souk("up")
        client.souk("wait", job)
        self.assertEqual(client.logs(job), b"1\n2\n3\n4\n5\n6\n")

    def test_a_long_state_directory_with_odd_characters_works(self):
        client = self.client(directory=self.root / ("long name é " * 15) / ("x" * 200))
        client.souk("up", "--nodes", 2)
        self.assertEqual(client.text("run", "--scratch", "--require", "name=n2", "echo", "hi"), "hi")
        self.assertIn(b"price", client.popen("prices", "--follow").stdout.readline())
        self.assertIn("2 nodes", client.souk("down").stderr)

    def test_the_command_line_overrides_a_config_file(self):
        (self.work / "node.toml").write_text('cpus = 7\nmem = "3G"\ncluster = "us"\n[label]\nrack = 4\n')
        node = self.node("a", "--config", "node.toml", cpus=2)
        self.assert_has(node.json("nodes")[0], cpus=2, mem=3 << 30, cluster="us", labels={"rack": "4"})


class OrdinaryUser(GridTest):
    def test_nodes_and_tasks_need_no_root(self):
        if os.geteuid() != 0:
            self.skipTest("needs root, to become another user")
        # The build may lie where other users cannot see it.
        copy = shutil.copy(SOUK, self.root)
        for directory in [self.root, self.work]:
            os.chown(directory, 4242, 4242)
        client = self.client(prefix=["setpriv", "--reuid=4242", "--regid=4242", "--clear-groups",
                                     "sh", "-c", f'exec {copy} "$@"'])
        self.assertEqual(client.text("run", "--scratch", *shell("id -u; mkdir -p a/b; chmod 0 a")), "4242")
        client.souk("down")
        self.assertEqual(os.listdir(client.directory / "scratch"), [])
