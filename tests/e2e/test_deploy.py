"""`souk deploy`, to hosts that have a real sshd, and neither Souk nor its libraries."""
import shutil
import subprocess
from pathlib import Path

import processes
from harness import SOUK, GridTest, as_words, shell, wait_until
from hosts import network
from installation import NOBODY, call, give_away, hide, libraries_of

SSHD = "/usr/sbin/sshd"
LISTEN = ["--listen", "0.0.0.0:7700"]
# Notes its arguments, and holds every connection back until `together` hosts have been dialled.
SPYING_SSH = """#!/bin/sh
echo "$@" >> {log}
until [ "$(wc -l < {log})" -ge {together} ]; do sleep 0.05; done
exec /usr/bin/ssh "$@"
"""


class DeployTest(GridTest):
    def make_hosts(self, together=1, **accounts):
        """Each is given as the name of its user's home, and her shell."""
        hub, *hosts = network(self, "hub", *accounts)
        self.hub = self.node("hub", *LISTEN, cpus=0, prefix=hub.prefix)
        key = self.root / "key"
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        (self.root / "known_hosts").write_text("* " + key.with_suffix(".pub").read_text())
        config = [f"User alice\nIdentityFile {key}\nIdentityAgent none\nKexAlgorithms curve25519-sha256",
                  f"UserKnownHostsFile {self.root}/known_hosts"]
        for number, host in enumerate(hosts, 2):
            self.start_sshd(host, key, *accounts[host.name])
            config.append(f"Host {host.name} {host.name}.lab\nHostName 10.0.0.{number}")
        (self.root / "ssh_config").write_text("\n".join([*config, "Host closed\nHostName 10.0.0.1\n"]))
        self.spy = self.root / "ssh"
        self.spy.write_text(SPYING_SSH.format(log=self.work / "ssh.log", together=together))
        self.spy.chmod(0o755)
        return hosts

    def start_sshd(self, host, key, home, login_shell):
        users = self.root / f"{host.name}.passwd"
        users.write_text("root:*:0:0::/:/bin/sh\nsshd:*:100:100::/:/bin/false\n"
                         f"alice:*:{NOBODY}:{NOBODY}::{give_away(self.root / home)}:{login_shell}\n")
        host.run(f"mount --bind {users} /etc/passwd; mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd")
        installed = filter(Path.exists, [Path("/usr/bin/souk"), Path("/usr/local/bin/souk")])
        hide(host, [*installed, *libraries_of(SOUK) - libraries_of(SSHD, login_shell)])
        settings = ["StrictModes=no", "PidFile=none", f"AuthorizedKeysFile={key}.pub"]
        log = self.root / f"{host.name}.sshd"
        words = [*host.enter, SSHD, "-D", "-f", "/dev/null", "-h", key, "-E", log]
        self.children.append(subprocess.Popen(as_words([*words, *(f"-o{setting}" for setting in settings)])))
        wait_until(lambda: log.exists() and "listening" in log.read_text(), "sshd listens")

    def deploy(self, *arguments, **keywords):
        result = self.hub.souk("deploy", "--ssh-config", self.root / "ssh_config", *arguments,
                               env={"PATH": f"{self.root}:/usr/bin:/bin"}, **keywords)
        return sorted(result.stdout.decode().splitlines()), result.stderr

    def cores(self):
        return {node["name"]: node["cpus"] for node in self.hub.json("nodes") if node["state"] == "up"}


class Deploy(DeployTest):
    def test_one_command_brings_up_three_hosts_at_once_and_may_be_repeated(self):
        self.make_hosts(together=3, ash=("nfs home", "/bin/bash"), elm=("nfs home", "/usr/bin/zsh"),
                        oak=("own", "/bin/sh"))
        (self.root / "nfs home/.zshenv").write_text("printf 'chatter without a newline'")
        names = ["ash", "elm", "oak"]
        said, errors = self.deploy("--cpus", 1, *names)
        for name, line in zip(names, said, strict=True):
            self.assertRegex(line, f"^{name}: node {name} has joined")
        self.assertEqual((self.cores(), errors), ({"hub": 0, "ash": 1, "elm": 1, "oak": 1}, ""))
        for name in names:
            ran = self.hub.text("run", "--scratch", "--require", f"name={name}", *shell("hostname; id -un"))
            self.assertEqual(ran.split(), [name, "alice"])
        self.assertEqual(len(list((self.root / "nfs home/.local/share/souk/copies").iterdir())), 1)
        self.assertEqual(call(self.root / "own/.local/bin/souk", "--version"), call(SOUK, "--version"))

        shown = [Path(f"/proc/{pid}/cmdline") for pid in processes.descendants()]
        self.assertNotIn("souk1-", call("sh", "-c", 'cat "$@"; true', "sh", self.work / "ssh.log", *shown))
        again, _ = self.deploy("--cpus", 1, "--hosts", "-", "ash", stdin=b"ash elm # and\r\noak\r\n")
        self.assertEqual(again, [f"{name}: node {name} was up already" for name in names])

    def test_options_change_only_by_a_restart_and_a_failed_one_is_undone(self):
        self.make_hosts(ash=("home", "/usr/bin/fish"))
        said, _ = self.deploy("--cpus", 1, "ash", "ash.lab")
        self.assertEqual(sum("has joined" in line for line in said), 1, said)
        self.assertRegex(self.deploy("--cpus", 2, "ash", status=1)[1], "ash: .*give --restart")
        self.assertIn("has been restarted", self.deploy("--cpus", 2, "--restart", "ash")[0][0])
        self.assertIn("was up already", self.deploy("--cpus", 2, "--restart", "ash")[0][0])
        _, errors = self.deploy("--listen", "10.0.0.9:7700", "--restart", "ash", status=1)
        self.assertRegex(errors, "10.0.0.9.*runs again with the options that it had")
        wait_until(lambda: self.cores() == {"hub": 0, "ash": 2}, "ash is back")
        self.deploy("--restart", "--label", "old=1", "ash")
        self.deploy("--restart", "--reset", "--cpus", 2, "--label", "new=1", "ash")
        labels = self.hub.json("nodes")[1]["labels"]
        self.assertEqual(("old" in labels, "new" in labels), (False, True))
        self.hub.souk("remove", "ash")
        self.assertIn("was removed", self.deploy("ash", status=1)[1])
        self.assertIn("has joined", self.deploy("--remote-dir", "it's $new", "ash")[0][0])
        self.assertTrue((self.root / "home/it's $new/ash/node.key").exists())

    def test_each_host_that_fails_says_why_and_holds_up_no_other(self):
        full, *_ = self.make_hosts(full=("small", "/bin/sh"), taken=("busy", "/bin/sh"),
                                   locked=("none", "/usr/sbin/nologin"), fine=("busy", "/bin/sh"))
        full.run(f"mount -t tmpfs -o size=1m none {self.root / 'small'}")
        (self.root / "busy/.local/bin").mkdir(parents=True)
        installed = Path(shutil.copy(SOUK, self.root / "busy/.local/bin"))
        libraries = self.root / "busy/.local/lib/souk"
        libraries.mkdir(parents=True)
        for line in call("ldd", SOUK).splitlines():
            if "=>" in line and Path(line.split()[2]).resolve() in libraries_of(SOUK):
                shutil.copy(line.split()[2], libraries)
        call("chown", "-R", NOBODY, self.root / "busy")
        call(*self.hub.prefix, "ssh", "-F", self.root / "ssh_config", "taken", f"{installed} up")

        said, errors = self.deploy("closed", "full", "taken", "locked", "bob@fine", "fine", status=1)
        self.assertEqual(said, ["fine: node fine has joined"])
        for complaint in ("closed: .*Connection refused", "full: cannot copy", "taken: .*another grid",
                          "locked: .*not available", "bob@fine: .*Permission denied", "5 of 6 hosts failed"):
            self.assertRegex(errors, f"(?m)^souk: {complaint}")
        self.assertEqual(list((self.root / "busy").rglob("copies")), [])
        self.assertFalse(installed.is_symlink())


class DeployRefusals(GridTest):
    def test_mistakes_are_refused_before_any_host_is_dialled(self):
        spy = self.root / "ssh"
        spy.write_text(f"#!/bin/sh\necho $$ > {self.work}/dialled; exec /bin/sleep 1000")
        spy.chmod(0o755)
        env = {"PATH": f"{self.root}:/usr/bin:/bin"}
        self.client().refuses(3, "souk up --listen", "deploy", "ash", env=env)
        self.node("deaf").refuses(2, "cannot reach this node", "deploy", "ash", env=env)
        home = self.node("home", *LISTEN, prefix=network(self, "hub")[0].prefix)
        for host in ("-oProxyCommand=id", "a b", "$(id)", "a;b", "a\nb", "me@-x", ""):
            home.refuses(2, "is not a host", "deploy", "ash", "--", host, env=env)
        home.refuses(2, "-:2: '`id`' is not a host", "deploy", "--hosts", "-", stdin=b"ash\n`id`", env=env)
        home.refuses(2, "needs a HOST", "deploy", env=env)
        home.refuses(2, "--mem", "deploy", "--mem", "4", "ash", env=env)
        home.refuses(2, "one host only", "deploy", "--name", "same", "ash", "elm", env=env)
        alice = self.user("alice", home, prefix=home.prefix)
        alice.refuses(1, "only an administrator", "deploy", "ash", env=env)
        self.assertEqual(self.lines_of("dialled"), [])

        home.refuses(1, "ash: it took too long", "deploy", "--timeout", "1s", "ash", env=env)
        self.assertFalse(any(processes.is_alive(int(pid)) for pid in self.lines_of("dialled")))
