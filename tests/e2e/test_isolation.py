"""What the tasks of other accounts can reach, under a root node and under an unprivileged one."""
import ctypes
import os
import pwd
import shutil
import socket
import unittest

import harness
import processes
from harness import HOLD, GridTest, shell, wait_until

needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can run nodes as other users")
CONNECT = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', chr(0), 1))"


def as_user(login):
    user = pwd.getpwnam(login)
    return ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]


def landlock_version():
    create_ruleset, ask_version = 444, 1
    return ctypes.CDLL(None).syscall(create_ruleset, None, None, ask_version)


def succeeds(client, *command, options=("--scratch",)):
    status = client.souk("run", *options, "--", *command, status=None)
    client.test.assertIn(status.returncode, (0, 1), status.stderr)
    client.test.assertNotIn("souk: ", status.stderr)
    return status.returncode == 0


def start_node(test, login, **keywords):
    """A node of that Unix user, whose home holds its state directory and a secret."""
    test.root.chmod(0o755)
    test.home = test.root / "home"
    test.home.mkdir(0o700)
    (test.home / "secret").write_text("secret")
    for path in (test.home, test.work):
        shutil.chown(path, login)
    # The build may lie where that user cannot go.
    test.addCleanup(setattr, harness, "SOUK", harness.SOUK)
    harness.SOUK = shutil.copy(harness.SOUK, test.root)
    prefix = [*as_user(login), "env", f"HOME={test.home}"]
    return test.node("node", cpus=3, prefix=prefix, directory=test.home / ".souk" / "state", **keywords)


def check_secrets_are_kept(test, node, guest):
    """Each probe works as a task of the owner, and fails as one of the guest."""
    node_socket = next(path for path in node.directory.iterdir() if path.is_socket())
    probes = [["cat", node.directory / "node.key"], ["cat", test.home / "secret"],
              ["cat", f"/proc/{node.process.pid}/environ"], ["python3", "-c", CONNECT, node_socket],
              *(["sh", "-c", f"kill -0 {process}"] for process in start_tasks(test, node))]
    for probe in probes:
        with test.subTest(probe=probe):
            test.assertTrue(succeeds(node, *probe))
            test.assertFalse(succeeds(guest, *probe))


def start_tasks(test, node):
    """The processes of two tasks that go on running: one of the owner, and one of a third account."""
    for client in (node, test.user("carol", node)):
        client.submit("--scratch", "--", "sleep", 1000)

    def sleepers():
        return [pid for pid in processes.descendants() if processes.status_of(pid).get("Name") == "sleep"]
    wait_until(lambda: len(sleepers()) == 2, "both tasks run")
    return sleepers()


def check_work_in_place(test, node):
    alice = test.user("alice", node)
    alice.finish("--stdout", "out/log", *shell("echo made > file; pwd"))
    test.assertEqual(test.lines_of("file") + test.lines_of("out/log"), ["made", str(test.work)])
    for name in ("file", "out", "out/log"):
        test.assertEqual((test.work / name).owner(), test.work.owner())

    # A directory that holds the owner's home is lent without it.
    shutil.chown(test.root, test.work.owner())
    listing = shell("ls work/file; ls -A home")
    test.assertEqual(node.text("run", *listing, cwd=test.root).split(), ["work/file", ".souk", "secret"])
    test.assertEqual(alice.text("run", *listing, cwd=test.root), "work/file")
    job = alice.finish("--stdout", "home/secret", "--", "true", cwd=test.root, status=1)
    test.assertIn("writes only within", alice.text("status", job))
    test.assertEqual((test.home / "secret").read_text(), "secret")

    for forbidden in (test.home, node.directory):
        waiting = alice.souk("submit", "--", "true", cwd=forbidden)
        test.assertTrue((forbidden / ".souk-pass-alice").exists())
        test.assertIn("has no pass", waiting.stderr)
        test.assertIn("--scratch", alice.text("explain", waiting.stdout.decode().strip()))


@needs_root
class RootNode(GridTest):
    def setUp(self):
        super().setUp()
        self.owner = start_node(self, "root")

    def test_a_sandboxed_task_reaches_no_secret_and_no_other_task(self):
        alice = self.user("alice", self.owner)
        check_secrets_are_kept(self, self.owner, alice)
        self.assertTrue(succeeds(self.owner, "test", "-r", "/etc/shadow"))
        self.assertFalse(succeeds(alice, "test", "-r", "/etc/shadow"))

    def test_a_mapped_task_reaches_no_secret_and_no_other_task(self):
        check_secrets_are_kept(self, self.owner, self.user("alice", self.owner, "--unix", "nobody"))

    def test_a_mapped_account_works_and_writes_as_its_unix_user(self):
        alice = self.user("alice", self.owner, "--unix", "daemon")
        user = pwd.getpwnam("daemon")
        script = "touch $PWD/file $SOUK_CHECKPOINT/state && echo $(id -ru) $(id -G) $HOME"
        self.assertEqual(alice.text("run", "--scratch", "--checkpoint", *shell(script)),
                         f"{user.pw_uid} {user.pw_gid} {user.pw_dir}")
        alice.finish("--stdout", "out", "--", "true", status=1)
        shutil.chown(self.work, "daemon")
        alice.finish("--stdout", "out", "--", "touch", "file")
        self.assertEqual({(self.work / name).owner() for name in ("out", "file")}, {"daemon"})

    def test_a_login_works_in_place_and_nowhere_else(self):
        check_work_in_place(self, self.owner)

    def test_a_sandboxed_task_works_as_the_owner_of_its_directory(self):
        shutil.chown(self.work, "daemon")
        self.user("alice", self.owner).finish("--stdout", "out", "--", "touch", "file")
        self.assertEqual({(self.work / name).owner() for name in ("out", "file")}, {"daemon"})


@needs_root
class UnprivilegedNode(GridTest):
    def setUp(self):
        super().setUp()
        self.owner = start_node(self, "nobody")

    def test_a_task_reaches_no_secret_and_no_other_task(self):
        check_secrets_are_kept(self, self.owner, self.user("alice", self.owner, "--unix", "daemon"))

    def test_a_login_works_in_place_and_nowhere_else(self):
        check_work_in_place(self, self.owner)

    def test_another_users_directory_is_only_read(self):
        shutil.chown(self.work, "daemon")
        self.work.chmod(0o777)
        alice = self.user("alice", self.owner)
        self.assertTrue(succeeds(self.owner, "touch", "file", options=()))
        self.assertTrue(succeeds(alice, "cat", "file", options=()))
        self.assertFalse(succeeds(alice, "touch", "file", options=()))


class Sandboxes(GridTest):
    def test_a_node_without_bubblewrap_refuses_guests_and_says_why(self):
        node = self.node("node", env={"PATH": str(self.work)})
        alice = self.user("alice", node)
        job = alice.submit("--scratch", "--", "true")
        wait_until(lambda: "install bubblewrap" in alice.text("explain", job), "the node has said why")
        node.finish("--scratch", "--", "true")
        self.assertEqual(alice.counts(job)["queued"], 1)

    def test_a_path_without_a_pass_looks_the_same_whether_or_not_it_exists(self):
        alice = self.user("alice", self.node("node"))
        (self.root / "present").touch()
        for path in (self.root / "present", self.root / "absent"):
            self.assertIn(f"node has no pass that lets tasks of alice into {path};",
                          alice.souk("submit", "--needs-path", path, "--", "true").stderr)

    def test_a_task_inherits_no_variable_or_descriptor_of_the_node(self):
        node = self.node("node", env={"TMPDIR": str(self.work)})
        script = shell("echo ${TMPDIR-unset}; ls /proc/$$/fd")
        self.assertIn(str(self.work), node.text("run", *script))
        self.assertEqual(self.user("alice", node).text("run", *script).split(), ["unset", "0", "1", "2"])

    def test_no_sandboxed_process_outlives_the_node(self):
        node = self.node("node")
        self.await_start(self.user("alice", node).submit(*shell(f"setsid sleep 1000 & {HOLD}")))
        node.kill()
        wait_until(lambda: not processes.descendants(), "every process has gone")

    def test_abstract_sockets_of_the_host_are_out_of_reach(self):
        if landlock_version() < 6:
            self.skipTest("this kernel cannot fence off abstract sockets")
        node = self.node("node")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{self.root}")
            listener.listen()
            probe = ["python3", "-c", CONNECT, f"@{self.root}"]
            self.assertTrue(succeeds(node, *probe))
            self.assertFalse(succeeds(self.user("alice", node), *probe))
