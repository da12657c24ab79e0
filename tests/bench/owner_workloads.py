"""How much of its speed an owner's busy process keeps, on a node that is full of busy tasks."""
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

from bench_grid import Grid, running_grid
from tables import shown, table
from workloads import Figures

# Prints the rounds that it gets through in a second of the clock, so that shared caches count too.
WORK = """
import time
start, rounds = time.perf_counter(), 0
while time.perf_counter() < start + 1.5:
    sum(range(10000))
    rounds += 1
print(rounds / (time.perf_counter() - start))
"""
SPIN = ["sh", "-c", "while :; do :; done"]
LOADS = {"guests": "another account's tasks", "own": "the owner's account's tasks",
         "sessions": "tasks that start their own sessions"}


def owners_pace(processes: int) -> float:
    workers = [subprocess.Popen([sys.executable, "-c", WORK], stdout=subprocess.PIPE, start_new_session=True)
               for _ in range(processes)]
    return mean(float(worker.communicate()[0]) for worker in workers)


def share_kept(grid: Grid, client: list[str], command: list[str], processes: int) -> float:
    """Takes turns with and without tasks, so that a drift of the machine falls on both alike."""
    cores = len(os.sched_getaffinity(0))
    alone, beside = [], []
    for _ in range(3):
        alone.append(owners_pace(processes))
        job = grid.souk("submit", *client, "--scratch", "--array", f"1-{cores}", "--", *command)
        # Cores that were yielded in the last turn come back within ten seconds.
        while grid.listing("status", *client, job)["tasks"]["running"] < cores:
            time.sleep(0.1)
        time.sleep(0.5)
        beside.append(owners_pace(processes))
        grid.souk("cancel", *client, job)
        while not grid.listing("status", *client, job)["finished"]:
            time.sleep(0.1)
    return 100 * mean(beside) / mean(alone)


def owner(programs: Path) -> Figures:
    cores = len(os.sched_getaffinity(0))
    with running_grid(programs, cores) as grid:
        guest = ["--dir", str(grid.folder / "guest")]
        grid.souk("login", *guest, grid.souk("invite", "--user", "guest"))
        loads: dict[str, tuple[list[str], list[str]]] = {
            "guests": (guest, SPIN), "own": ([], SPIN), "sessions": (guest, ["setsid", "--wait", *SPIN])}
        return {f"{name}_{width}_percent": share_kept(grid, *load, processes)
                for name, load in loads.items() for width, processes in (("one", 1), ("all", cores))}


def owner_table(figures: Figures) -> str:
    return table([["the owner's speed beside (%)", "one process", "one on each core"],
                  *([title, *(shown(figures[f"{name}_{width}_percent"]) for width in ("one", "all"))]
                    for name, title in LOADS.items())])
