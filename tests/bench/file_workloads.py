"""The benchmark's workloads for staged files, workflows and other accounts."""
import os
import time
from pathlib import Path
from statistics import median

from bench_grid import Grid, memory_mb, running_grid
from tables import shown, table
from workloads import TRUE, Figures, home_peak_mb, write_layers


def slowest_status_ms(grid: Grid, job: str) -> float:
    """Asks for the job's status until it has ended."""
    slowest = 0.0
    while True:
        start = time.perf_counter()
        state = grid.listing("status", job)["state"]
        slowest = max(slowest, time.perf_counter() - start)
        if state == "done":
            return 1000 * slowest
        if state == "failed":
            raise RuntimeError(grid.souk("status", job))
        time.sleep(0.1)


def received_by_worker(grid: Grid) -> int:
    return next(int(node["received_bytes"]) for node in grid.listing("nodes") if node["name"] == "worker")


def large_input(programs: Path) -> Figures:
    megabytes = 1024
    with running_grid(programs) as grid:
        with open(grid.folder / "input", "wb") as file:
            for _ in range(megabytes):
                file.write(os.urandom(1 << 20))
        os.sync()
        job = grid.souk("submit", "--array", "1-100", "--stage-in", "input", "--", "test", "-s", "input")
        submitted = time.perf_counter()
        samples = []
        while (received := received_by_worker(grid)) < megabytes << 20:
            samples.append((time.perf_counter() - submitted, received))
            time.sleep(0.25)
        seconds, received = samples[-1]
        status_ms = slowest_status_ms(grid, job)
        whole = time.perf_counter() - submitted
        peaks = [memory_mb([process], "status", "VmHWM") for process in grid.processes("home", "worker")]
        return {"input_mb_per_s": received / 2 ** 20 / seconds,
                "bare_mb_per_s": grid.time_bare_sockets()[1] / 2 ** 20,
                "input_crossings": received_by_worker(grid) / (megabytes << 20),
                "input_job_s": whole,
                "input_status_ms": status_ms,
                "input_peak_mb": max(peaks)}


def small_files(programs: Path) -> Figures:
    with running_grid(programs) as grid:
        (grid.folder / "in").mkdir()
        for number in range(10_000):
            (grid.folder / "in" / str(number)).write_text(f"file {number}\n")
        staging = ["--stage-in", "in", "--stage-out", "out"]
        return {"small_files_s": grid.time_command("run", *staging, "--", "mv", "in", "out")}


def workflows(programs: Path) -> Figures:
    with running_grid(programs) as grid:
        write_layers(grid.folder / "layers.toml", 100, 1000)
        start = time.perf_counter()
        status_ms = slowest_status_ms(grid, grid.souk("submit", "layers.toml"))
        return {"flow_per_s": 100_000 / (time.perf_counter() - start),
                "flow_status_ms": status_ms, "flow_peak_mb": home_peak_mb(grid)}


def guests(programs: Path) -> Figures:
    tasks = 5000
    with running_grid(programs) as grid:
        guest = ["--dir", str(grid.folder / "guest")]
        grid.souk("login", *guest, grid.souk("invite", "--user", "guest"))

        def rate(*options: str) -> float:
            command = ["submit", *options, "--wait", "--array", f"1-{tasks}", "--", TRUE]
            return tasks / median(grid.time_command(*command) for _ in range(3))
        figures = {"owner_per_s": rate(), "scratch_per_s": rate("--scratch"),
                   "guest_per_s": rate(*guest, "--scratch")}
        grid.souk("submit", "--array", "1-8", "--", "sleep", "999")
        time.sleep(1)
        return figures | {"newcomer_ms": 1000 * grid.time_command("run", *guest, "--scratch", "--", TRUE)}


def files(programs: Path) -> Figures:
    return large_input(programs) | small_files(programs) | workflows(programs)


def files_table(figures: Figures) -> str:
    return table([["files and workflows", ""], *([title, shown(figures[key])] for key, title in [
        ("input_mb_per_s", "a 1 GiB input, home to worker (MB/s)"),
        ("bare_mb_per_s", "  bare CURVE sockets (MB/s)"),
        ("input_crossings", "  times that it crossed, for 100 tasks"),
        ("input_job_s", "  from submission to the end (s)"),
        ("input_status_ms", "  slowest `souk status` (ms)"),
        ("input_peak_mb", "  peak memory of either node (MB)"),
        ("small_files_s", "10,000 small files in and out (s)"),
        ("flow_per_s", "a workflow of 100,000 tasks (tasks a second)"),
        ("flow_status_ms", "  slowest `souk status` (ms)"),
        ("flow_peak_mb", "  home's peak memory (MB)")])])


def guests_table(figures: Figures) -> str:
    return table([["other accounts", ""], *([title, shown(figures[key])] for key, title in [
        ("owner_per_s", "the owner's commands a second, in place"),
        ("scratch_per_s", "  with --scratch"),
        ("guest_per_s", "  another account's, sandboxed, with --scratch"),
        ("newcomer_ms", "a newcomer's `souk run` on a full node (ms)")])])
