"""The benchmark's workloads for uneven tasks, slow disks, wide grids and long histories."""
import heapq
import random
import time
from pathlib import Path
from statistics import median

from bench_grid import running_grid
from tables import shown, table
from workloads import TRUE, Figures, home_peak_mb

# By how many times slower than the fastest each is.
CORES_OF_WORKERS = {1: 16, 2: 8, 3: 4}
FEED_TASK_MS = (10, 100, 1000)


def greedy_seconds(tasks_ms: list[int]) -> float:
    """Each task in turn takes the core that falls free first, at no cost."""
    cores = [(0, slowness) for slowness, count in CORES_OF_WORKERS.items() for _ in range(count)]
    for task in tasks_ms:
        free_at, slowness = cores[0]
        heapq.heapreplace(cores, (free_at + task * slowness, slowness))
    return max(cores)[0] / 1000


def mixed(programs: Path) -> Figures:
    taken = greedy = 0.0
    with running_grid(programs, worker_cpus=0) as grid:
        for slowness, cores in CORES_OF_WORKERS.items():
            grid.add_worker(f"w{slowness}", "--cpus", str(cores), "--speed", str(1 / slowness))
        for seed in range(3):
            draw = random.Random(seed)
            tasks_ms = [round(10 ** draw.uniform(0, 4)) for _ in range(1000)]
            (grid.folder / "tasks").write_text("".join(f"{task}\n" for task in tasks_ms))
            taken += grid.time_command("run", "--each-line", "tasks", "--", "sh", "-c",
                                       "exec sleep $((SOUK_LINE * ${SOUK_NODE#w}))e-3")
            greedy += greedy_seconds(tasks_ms)
    return {"mixed_s": taken, "greedy_s": greedy}


def slow_disk(programs: Path) -> Figures:
    tasks = 5000
    figures = {}
    for disk, preload in (("fast", ""), ("slow", str(programs.parent / "tests/libslow_disk.so"))):
        with running_grid(programs, preload=preload) as grid:
            grid.time_jobs("run", 1, 200, TRUE)
            figures[f"{disk}_disk_per_s"] = tasks / median(grid.time_jobs("run", 3, tasks, TRUE))
            figures[f"{disk}_disk_latency_ms"] = 1000 * median(grid.time_jobs("run", 10, 1, TRUE))
    return figures


def feed(programs: Path) -> Figures:
    figures = {}
    with running_grid(programs) as grid:
        packet_us = 1e6 * grid.time_bare_sockets()[2]
        for task_ms in FEED_TASK_MS:
            cost = grid.listing("sim", "feed", "--task-ms", str(task_ms))
            figures[f"feed_{task_ms}_us"] = cost["agents_us"] + cost["store_us"] + cost["packets"] * packet_us
    return figures


def history(programs: Path) -> Figures:
    """Commands on a job of a million finished tasks, each with a line of output, of which 100 failed."""
    with running_grid(programs) as grid:
        job = grid.souk("submit", "--array", "1-1000000", *grid.shuttle(), "--", "%{task}")
        grid.time_command("wait", job, status=1)
        commands = {"status": ["status", job], "tasks": ["tasks", job], "json": ["tasks", job, "--json"],
                    "failed": ["tasks", job, "--state", "failed"], "logs": ["logs", job],
                    "one_log": ["logs", job, "--task", "765432"]}
        figures = {f"history_{name}_s": grid.time_command(*words) for name, words in commands.items()}
        figures["history_retry_s"] = grid.time_command("retry", job, "--wait", status=1)
        figures["history_peak_mb"] = home_peak_mb(grid)
        grid.souk("down")
        figures["history_restart_s"] = grid.time_command("up") + grid.time_command("status", job)
        store = grid.folder / "home/store.db"
        figures["history_store_mb"] = store.stat().st_size / 2 ** 20
        start = time.perf_counter()
        figures["history_forget_s"] = grid.time_command("forget", job)
        while store.stat().st_size > 16 << 20:
            time.sleep(0.05)
        return figures | {"history_purge_s": time.perf_counter() - start}


def scale(programs: Path) -> Figures:
    return slow_disk(programs) | feed(programs) | history(programs)


def mixed_table(figures: Figures) -> str:
    taken, greedy = figures["mixed_s"], figures["greedy_s"]
    return table([["tasks of 1 ms to 10 s on uneven nodes", "souk", "greedy", "ratio"],
                  ["three jobs of 1,000 (s)", shown(taken), shown(greedy), f"{taken / greedy:.3f}"]])


def scale_table(figures: Figures) -> str:
    def row(title: str, *keys: str) -> list[str]:
        return [title, *(shown(figures[key]) for key in keys)]

    return "\n\n".join(map(table, [
        [["commits", "as they are", "10 ms slower"],
         row("commands a second", "fast_disk_per_s", "slow_disk_per_s"),
         row("one task (ms)", "fast_disk_latency_ms", "slow_disk_latency_ms")],
        [["one home, 1,000 simulated nodes", *(f"{task_ms} ms tasks" for task_ms in FEED_TASK_MS)],
         row("its CPU for each task (us)", *(f"feed_{task_ms}_us" for task_ms in FEED_TASK_MS))],
        [["a million finished tasks", ""],
         row("`status` (s)", "history_status_s"),
         row("`tasks` (s)", "history_tasks_s"),
         row("`tasks --json` (s)", "history_json_s"),
         row("`tasks --state failed` (s)", "history_failed_s"),
         row("`logs` (s)", "history_logs_s"),
         row("`logs --task` (s)", "history_one_log_s"),
         row("`retry --wait` of 100 (s)", "history_retry_s"),
         row("a restart, and `status` (s)", "history_restart_s"),
         row("`forget` (s)", "history_forget_s"),
         row("  until the disk is free (s)", "history_purge_s"),
         row("the store (MB)", "history_store_mb"),
         row("home's peak memory (MB)", "history_peak_mb")]]))
