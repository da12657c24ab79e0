"""Progress bars, Ctrl-C and closed pipes."""
import os
import pty
import select
import signal

import processes
from harness import HOLD, PATIENCE, GridTest, shell, wait_until


class Terminal(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("a")

    def interrupt(self, client):
        client.send_signal(signal.SIGINT)
        said = client.communicate(timeout=PATIENCE)[1].decode()
        self.assertEqual(client.returncode, 130, said)
        return said

    def await_progress_bar(self, *arguments):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        client = self.home.popen(*arguments, stderr=terminal)
        os.close(terminal)
        return client, screen, self.read_until(screen, b"0 of 1 task done")

    def read_until(self, screen, wanted):
        shown = b""
        while wanted not in shown:
            self.assertTrue(select.select([screen], [], [], PATIENCE)[0], shown)
            shown += os.read(screen, 4096)
        return shown

    def test_a_progress_bar_shows_on_a_terminal_only(self):
        job = self.home.submit(*shell(HOLD))
        piped = self.home.popen("wait", job)
        _, _, shown = self.await_progress_bar("wait", job)
        self.assertIn(b"\rjob 1 [...", shown)
        self.release()
        self.assertEqual(piped.communicate(timeout=PATIENCE), (b"", b""))

    def test_ctrl_c_ends_a_wait_and_not_the_job(self):
        job = self.home.submit(*shell(HOLD))
        client, screen, _ = self.await_progress_bar("wait", job)
        client.send_signal(signal.SIGINT)
        self.read_until(screen, b"job 1 goes on")
        self.assertEqual(client.wait(PATIENCE), 130)
        self.release()
        self.home.souk("wait", job)

    def test_ctrl_c_cancels_a_run(self):
        client = self.home.popen("run", *shell(HOLD))
        task = self.await_start(1)
        self.assertIn("job 1 was cancelled", self.interrupt(client))
        self.assertFalse(processes.is_alive(task))

    def test_a_second_ctrl_c_leaves_a_task_that_is_slow_to_stop(self):
        client = self.home.popen("run", "--grace", "1h", *shell(f"trap 'touch asked' TERM; {HOLD}"))
        self.await_start(1)
        client.send_signal(signal.SIGINT)
        self.await_file("asked")
        self.assertRegex(self.interrupt(client), "job 1 is cancelled|cancelling job 1")

    def test_a_second_ctrl_c_ends_the_client_of_a_frozen_node(self):
        client = self.home.popen("run", *shell(f"echo ready; {HOLD}"))
        client.stdout.readline()
        self.home.process.send_signal(signal.SIGSTOP)
        client.send_signal(signal.SIGINT)
        wait_until(lambda: int(processes.status_of(client.pid)["ShdPnd"], 16) == 0, "the signal is taken")
        self.assertIn("`souk cancel 1`", self.interrupt(client))

    def test_a_closed_pipe_cancels_a_run(self):
        client = self.home.popen("run", *shell("while echo more; do sleep 0.01; done"))
        client.stdout.readline()
        client.stdout.close()
        self.assertEqual(client.wait(PATIENCE), 128 + signal.SIGPIPE)
        self.assertEqual(self.home.json("status", 1)["state"], "cancelled")
