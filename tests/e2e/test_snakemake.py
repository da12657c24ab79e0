"""The Snakemake profile, with the real Snakemake, and its three commands as that calls them."""
import json
import os
import signal
import subprocess
from pathlib import Path

import processes
from harness import HOLD, PATIENCE, SOUK, GridTest, shell, wait_until
from installation import SOURCE

PROFILE = SOURCE / "deploy/snakemake"
PATH = f"{Path(SOUK).parent}:/usr/bin:/bin"

WORKFLOW = """
rule total:
    input: "quick.part", "victim.part"
    output: "total"
    resources: mem="300MB", runtime="1h"
    shell: "cat {input} > {output}"

rule part:
    output: "{name}.part"
    threads: lambda wildcards: 2 if wildcards.name == "quick" else 1
    params: cutoff=float("inf")
    retries: 1
    shell:
        "if [ {wildcards.name} = victim -a ! -e pid ]; then echo half > {output}; "
        "  echo $PPID > .pid; mv .pid pid; sleep 1000; fi; "
        "echo {wildcards.name} on $SOUK_CPUS > {output}"
"""

ENDLESS = """
rule endless:
    output: "never"
    shell: "echo $$ > .pid; mv .pid pid; sleep 1000"
"""


class Snakemake(GridTest):
    def start(self, node, snakefile):
        (self.work / "Snakefile").write_text(snakefile)
        # Under CI, Snakemake asks for states every second, and not every ten.
        env = {"PATH": PATH, "HOME": str(self.root), "SOUK_DIR": str(node.directory), "CI": "true"}
        self.children.append(subprocess.Popen(
            ["snakemake", "--profile", PROFILE, "--scheduler", "greedy"], cwd=self.work, env=env, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)))
        return self.children[-1]

    def test_a_workflow_runs_unchanged_through_a_killed_job_and_a_restart_of_the_node(self):
        self.work = self.work.rename(self.root / "100% of it")
        # Snakemake would give every job 1000 MB, which this node does not have.
        node = self.node("node", "--mem", "900M", cpus=3)
        snakemake = self.start(node, WORKFLOW)
        victim = int(self.await_file("pid").read_text())
        wait_until(lambda: "done" in [job["state"] for job in node.json("status")], "the other part is done")
        os.kill(victim, signal.SIGKILL)
        wait_until(lambda: "failed" in [job["state"] for job in node.json("status")], "the victim has failed")
        node.stop()
        said = ""
        while "its node is not running" not in said:
            said += (line := snakemake.stdout.readline())
            self.assertTrue(line, said)
        node.start()
        said += snakemake.stdout.read()
        self.assertEqual(snakemake.wait(PATIENCE), 0, said)
        self.assertEqual(self.lines_of("total"), ["quick on 2", "victim on 1"])
        self.assertEqual(sorted((job["name"], job["state"]) for job in node.json("status")),
                         [("part name=quick", "done"), ("part name=victim", "done"),
                          ("part name=victim", "failed"), ("total", "done")])

    def test_ctrl_c_cancels_the_jobs(self):
        node = self.node("node")
        snakemake = self.start(node, ENDLESS)
        task = int(self.await_file("pid").read_text())
        os.killpg(snakemake.pid, signal.SIGINT)
        self.assertNotIn("cluster-cancel failed", snakemake.communicate(timeout=PATIENCE)[0])
        wait_until(lambda: not processes.is_alive(task), "the task is gone")
        self.assertEqual(node.json("status", "last")["state"], "cancelled")


class SnakemakeCommands(GridTest):
    def script(self, command="true", **resources):
        script = self.work / f"%{{task}} {len(list(self.work.iterdir()))}.sh"
        script.write_text(f"#!/bin/sh\n# properties = {json.dumps({'resources': resources})}\n{command}\n")
        script.chmod(0o755)
        return script

    def state(self, node, job):
        return node.souk("snakemake", "status", job).stdout.decode()

    def test_resources_become_options(self):
        node = self.node("node", "--mem", "1G")

        def submit(*options, **resources):
            return node.text("snakemake", "submit", *options, self.script(**resources))

        def obstacle(**resources):
            return node.json("explain", submit(**resources))["nodes"][0]["why"]

        self.assertRegex(obstacle(mem_mb=2048), "memory")
        self.assertRegex(obstacle(gpu=1), "GPU")
        self.assertRegex(obstacle(souk_require="ssd=true"), "ssd")
        limited = submit(command="sleep 1000", runtime=None, souk_time_limit="100ms")
        node.souk("wait", limited, status=1)
        self.assertEqual(node.column(limited, "reason"), ["time-limit"])
        node.souk("wait", submit("--time-limit", "1ms", command="sleep 0.2", runtime=1, mem_mb="<TBD>"))
        node.refuses(2, "mem_mb needs a number", "snakemake", "submit", self.script(mem_mb="lots"))
        node.refuses(2, "souk_colour names no", "snakemake", "submit", self.script(souk_colour="red"))
        node.refuses(2, "not a Snakemake job script", "snakemake", "submit", "/dev/null")

    def test_status_prints_one_of_three_words_whatever_happens(self):
        node = self.node("node")
        good, bad, held = (node.text("snakemake", "submit", self.script(command))
                           for command in ("true", "false", HOLD))
        node.souk("wait", good, bad, status=1)
        self.assertEqual([self.state(node, job) for job in (good, bad, held, "99", "1@nowhere", "what")],
                         ["success\n", "failed\n", "running\n", "failed\n", "failed\n", "failed\n"])
        node.process.send_signal(signal.SIGSTOP)
        self.assertEqual(self.state(node, bad), "running\n")
        node.kill()
        self.assertEqual(self.state(node, bad), "running\n")
        node.name = "renamed"
        self.assertEqual(self.state(node.start(), good), "success\n")

    def test_cancel_takes_many_ids_and_outlasts_an_outage(self):
        node = self.node("node")
        done = node.finish("--", "true")
        stubborn = node.submit("--grace", "1h", *shell("trap '' TERM; " + HOLD))
        self.await_start(stubborn)
        queued = [node.submit("--", "true") for _ in range(3)]

        def cancel(*jobs):
            subprocess.run([PROFILE / "souk-cancel", *jobs], check=True, capture_output=True,
                           timeout=PATIENCE, env={"PATH": PATH, "SOUK_DIR": node.directory})

        def await_cancelled(*jobs):
            wait_until(lambda: all(node.json("status", job)["state"] == "cancelled" for job in jobs),
                       "they are cancelled")

        cancel(stubborn, queued[0], done, *map(str, range(100, 1100)))
        await_cancelled(stubborn, queued[0])
        self.assertEqual([self.state(node, job) for job in (stubborn, done)], ["running\n", "success\n"])
        node.options = ["--cpus", 0]
        node.kill()
        cancel(*queued)
        node.start()
        await_cancelled(*queued)
