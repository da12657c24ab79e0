"""Stand-ins for other machines, made of namespaces that end with the test."""
import functools
import subprocess

from harness import as_words

UNSHARE = ["unshare", "--net", "--uts", "--mount"]


@functools.cache
def can_make_hosts():
    return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


class Host:
    """Has its own name, mounts and network, and starts with the test's files."""

    def __init__(self, test, name):
        if not can_make_hosts():
            test.skipTest("needs root, to make namespaces")
        holder = subprocess.Popen([*UNSHARE, "sh", "-c", "echo; exec sleep infinity"], stdout=subprocess.PIPE)
        test.children.append(holder)
        assert holder.stdout and holder.stdout.readline()
        self.name = name
        self.pid = holder.pid
        self.enter = ["nsenter", "--target", self.pid, "--net", "--uts", "--mount"]
        self.prefix = ["/usr/bin/env", *self.enter, "env", "-C", test.work]
        self.run(f"hostname {name} && ip link set lo up")

    def run(self, script):
        subprocess.run(as_words([*self.enter, "sh", "-ec", script]), check=True)

    def drop(self, rule):
        """Silently drops the incoming packets that match."""
        self.run("nft 'add table inet faults;"
                 " add chain inet faults in { type filter hook input priority 0; };"
                 f" add rule inet faults in iifname eth0 {rule} drop'")

    def cut_off(self):
        self.drop("")
        self.run("nft 'add chain inet faults out { type filter hook postrouting priority 0; };"
                 " add rule inet faults out oifname eth0 drop'")

    def reconnect(self):
        self.run("nft delete table inet faults")


def network(test, *names):
    """Hosts on one switch, at 10.0.0.1, 10.0.0.2 and so on."""
    switch = Host(test, "switch")
    switch.run("ip link add name switch up type bridge")
    hosts = [Host(test, name) for name in names]
    for number, host in enumerate(hosts, 1):
        switch.run(f"ip link add name port{number} type veth peer name eth0 netns {host.pid};"
                   f"ip link set port{number} master switch up")
        host.run(f"ip address add 10.0.0.{number}/24 dev eth0; ip link set eth0 up")
    return hosts
