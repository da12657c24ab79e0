"""A private Slurm cluster on two hosts made of namespaces: one with the controller, and one to compute."""
import subprocess

from harness import as_words, wait_until
from hosts import network

# With linuxproc, as with cgroups, a signal for a job goes to every one of its processes.
CONFIGURATION = """
ClusterName=test
SlurmctldHost=login(10.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=compute NodeAddr=10.0.0.2 CPUs=4 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
PartitionName=closed Nodes=ALL State=DOWN
"""


class Slurm:
    def __init__(self, test):
        self.test = test
        self.login, self.compute = network(test, "login", "compute")
        self.folder = folder = test.root / "slurm"
        folder.mkdir()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": "/usr/sbin:/usr/bin:/bin"}
        test.root.chmod(0o755)  # munged insists that anyone can reach its socket
        self.run("mungekey", "--create", f"--keyfile={folder}/munge.key")
        self.serve(self.login, "munged", "--foreground", f"--socket={folder}/munge.sock",
                   *(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")))
        wait_until((folder / "munge.sock").exists, "munged listens")
        self.serve(self.login, "slurmctld", "-D")
        wait_until(lambda: ":6817" in self.run("ss", "-Hltn"), "slurmctld listens")
        self.serve(self.compute, "slurmd", "-D")
        wait_until(lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%t") == "idle", "slurmd is ready")

    def serve(self, host, *command):
        with open(self.folder / f"{command[0]}.log", "wb") as log:
            self.test.children.append(subprocess.Popen(as_words([*host.prefix, *command]),
                                                       env=self.environment, stdout=log, stderr=log))

    def run(self, *command):
        return subprocess.run(as_words([*self.login.prefix, *command]), env=self.environment, check=True,
                              stdout=subprocess.PIPE, text=True).stdout.strip()

    def jobs(self, field="%i", *options):
        return self.run("squeue", "--noheader", f"--format={field}", *options).splitlines()
