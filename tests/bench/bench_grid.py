"""A grid to measure: a home that sells nothing and one worker, with every other option at its default."""
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Grid:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SOUK_")}
        self.environment["SOUK_DIR"] = str(folder / "home")
        self.workers: list[str] = []

    def _call(self, program: str, *arguments: str, output: int = subprocess.PIPE, status: int = 0) -> str:
        ended = subprocess.run([self.programs / program, *arguments], cwd=self.folder, env=self.environment,
                               stdout=output, stderr=subprocess.PIPE, text=True)
        if ended.returncode != status:
            raise RuntimeError(f"{program} {arguments[0]} exited with {ended.returncode}: {ended.stderr}")
        return (ended.stdout or "").strip()

    def souk(self, *arguments: str) -> str:
        return self._call("souk", *arguments)

    def add_worker(self, name: str, *options: str) -> None:
        self.workers.append(str(self.folder / name))
        self.souk("up", "--dir", self.workers[-1], "--name", name, "--join", self.souk("invite"), *options)

    def listing(self, *arguments: str) -> Any:
        return json.loads(self.souk(*arguments, "--json"))

    def time_command(self, *arguments: str, status: int = 0) -> float:
        """The seconds that a whole `souk` process takes. Its output is thrown away."""
        start = time.perf_counter()
        self._call("souk", *arguments, output=subprocess.DEVNULL, status=status)
        return time.perf_counter() - start

    def time_jobs(self, action: str, jobs: int, tasks: int, *command: str) -> list[float]:
        """The seconds that each job takes to "run" or to "submit", through the client library."""
        lines = self._call("souk-bench", action, str(jobs), str(tasks), *command)
        return [float(line) for line in lines.split()]

    def shuttle(self) -> list[str]:
        """The options that submit the benchmark's agent."""
        return ["--agent", str(self.programs.parent / "agents/shuttle.so")]

    def time_bare_sockets(self) -> list[float]:
        """With ZeroMQ and CURVE alone: seconds a round trip, bytes a second, and CPU seconds a packet."""
        return [float(word) for word in self._call("souk-bench-zeromq").split()]

    def processes(self, *nodes: str) -> list[Path]:
        """The /proc folders of those nodes and their helpers, which all name the state directory."""
        folders = {bytes(self.folder / node) for node in nodes}
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if folders.intersection((process / "cmdline").read_bytes().split(b"\0")):
                    found.append(process)
            except OSError:
                continue  # it has just ended
        if len(found) < len(nodes):
            raise RuntimeError(f"cannot find the processes of {nodes}")
        return found


@contextmanager
def running_grid(programs: Path, worker_cpus: int = 2, home_cpus: int = 0,
                 preload: str = "") -> Iterator[Grid]:
    # Where /tmp is in memory, commits there would cost nothing.
    with tempfile.TemporaryDirectory(prefix="souk-bench-", dir=os.environ.get("TMPDIR", "/var/tmp")) as name:
        grid = Grid(programs, Path(name).resolve())
        grid.environment["LD_PRELOAD"] = preload
        try:
            grid.souk("up", "--name", "home", "--cpus", str(home_cpus), "--listen", "127.0.0.1:0")
            grid.add_worker("worker", "--cpus", str(worker_cpus))
            yield grid
        finally:
            try:
                for worker in grid.workers:
                    grid.souk("down", "--dir", worker)
            finally:
                grid.souk("down")


def memory_mb(processes: list[Path], file: str, field: str) -> float:
    lines = (line.split() for process in processes for line in (process / file).read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0] == field + ":") / 1024


def cpu_seconds(processes: list[Path]) -> float:
    """From schedstat, since an idle node uses less than the clock ticks in stat can show."""
    threads = (thread for process in processes for thread in (process / "task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
