"""Arguments and output arrive whole."""
import os
import zlib

import processes
from harness import HOLD, GridTest, numbered_lines, shell, wait_until

LARGE_OUTPUT = int(os.environ.get("SOUK_TEST_OUTPUT_BYTES", 500_000_000))


class Output(GridTest):
    def test_arguments_arrive_unchanged(self):
        home, _ = self.grid("a")
        words = [b"a b", b"'\"", b"x\ny", b"", b"--", b"--help", b"[a,b]", b"$HOME *", b"\xff\xfe", b"9%"]
        printed = home.souk("run", "--", "printf", r"%s\0", *words).stdout
        self.assertEqual(printed.split(b"\0")[:-1], words)

    def test_all_byte_values_survive(self):
        home, _ = self.grid("a")
        for copies in [1, 10_000]:
            content = bytes(range(256)) * copies
            (self.work / "bytes").write_bytes(content)
            job = home.finish("--stdout", "copy", *shell("cat bytes; cat bytes >&2"))
            for copy in [home.logs(job), home.logs(job, "--stderr"), (self.work / "copy").read_bytes()]:
                self.assertTrue(copy == content)

    def test_ten_thousand_tasks_have_their_line_the_moment_they_are_done(self):
        home, *_ = self.grid("a", "b", cpus=2)
        job = home.submit("--array", "1-10000", "--", "echo", "%{task}")

        def done_tasks_have_their_lines():
            done = {task["task"] for task in home.json("tasks", job, "--state", "done")}
            self.assertLessEqual(done, set(map(int, home.logs(job).split())))
            return len(done) == 10_000
        wait_until(done_tasks_have_their_lines, "all are done", patience=300)
        self.assertTrue(home.logs(job) == numbered_lines(10_000))

    def test_a_node_that_dies_while_sending_leaves_no_half_file(self):
        home, worker = self.grid("a")
        job = home.submit("--stdout", "result", *shell(f"seq 500000; {HOLD}; seq 500001 600000"))
        wait_until(lambda: home.logs(job), "some output is home")
        worker.kill()
        self.assertFalse((self.work / "result").exists())
        self.release()
        worker.start()
        home.souk("wait", job)
        self.assertTrue((self.work / "result").read_bytes() == numbered_lines(600_000))
        self.assertEqual(home.column(job, "attempts"), [2])


class LargeOutput(GridTest):
    def test_large_output_does_not_grow_the_nodes(self):
        home, _ = self.grid("a")
        job = home.finish(*shell(f"yes 123456789 | head -c {LARGE_OUTPUT}"), patience=600)
        reader = home.popen("logs", job)
        size, whole = 0, zlib.crc32(b"123456789\n" * 100_000)
        while block := reader.stdout.read(1_000_000):
            self.assertEqual(zlib.crc32(block), whole)
            size += len(block)
        self.assertEqual((size, reader.wait()), (LARGE_OUTPUT, 0))
        peak = max(map(processes.peak_memory, processes.descendants()))
        print(f"{size} bytes of output; the largest process peaked at {peak >> 20} MiB")
        self.assertLess(peak, 150 << 20)
