"""What the benchmark runs. Each workload starts grids of its own, and returns its figures by name."""
import sys
import time
from pathlib import Path
from statistics import mean, median

from bench_grid import Grid, cpu_seconds, memory_mb, running_grid

Figures = dict[str, float]

TRUE = "/bin/true"
SLOTS = 2
BIDS = (1, 2, 5)


def cold_start(programs: Path) -> float:
    start = time.perf_counter()
    with running_grid(programs, SLOTS) as grid:
        grid.souk("run", "--", TRUE)
        return time.perf_counter() - start


def idle_cost(grid: Grid) -> Figures:
    grid.souk("run", "--", TRUE)
    time.sleep(2)
    processes = grid.processes("home", "worker")
    start, used = time.perf_counter(), cpu_seconds(processes)
    time.sleep(5)
    return {"idle_cpu_percent": 100 * (cpu_seconds(processes) - used) / (time.perf_counter() - start),
            "idle_rss_mb": memory_mb(processes, "smaps_rollup", "Rss"),
            "idle_pss_mb": memory_mb(processes, "smaps_rollup", "Pss"),
            "idle_node_mb": max(memory_mb(grid.processes(node), "smaps_rollup", "Rss")
                                for node in ("home", "worker"))}


def noop_rate(grid: Grid, tasks: int) -> float:
    """Agent tasks a second, over the whole of a `souk submit --wait`."""
    command = ["submit", "--wait", "--array", f"1-{tasks}", *grid.shuttle()]
    grid.souk(*command)  # warms up
    return tasks / median(grid.time_command(*command) for _ in range(3))


def write_layers(path: Path, layers: int, width: int) -> None:
    """A workflow of arrays, each of which needs the one before."""
    step = '[[task]]\nname = "{}"\nneeds = [{}]\narray = "1-{}"\ncommand = ["' + TRUE + '"]\n'
    path.write_text("".join(step.format(layer, f'"{layer - 1}"' if layer else "", width)
                            for layer in range(layers)))


def agents(programs: Path) -> Figures:
    def time_move(size: int, moves: int) -> float:
        return float(grid.souk("run", *grid.shuttle(), "--", str(size), str(moves), "home", "worker"))

    with running_grid(programs, worker_cpus=1, home_cpus=1) as grid:
        rounds = [(*grid.time_bare_sockets()[:2], time_move(1 << 10, 5000), time_move(1 << 20, 300))
                  for _ in range(3)]
    round_trip, throughput, small_move, large_move = (median(column) for column in zip(*rounds))
    with running_grid(programs, SLOTS) as grid:
        return {"bare_round_trip_us": 1e6 * round_trip, "small_move_us": 1e6 * small_move,
                "bare_mb_per_s": throughput / 2 ** 20, "large_move_mb_per_s": 1 / large_move,
                "many_noops_per_s": noop_rate(grid, 100_000)}


def speed(programs: Path) -> Figures:
    """The workloads that the peers run too, under the same names."""
    commands, links, sleeps, sleep_seconds = 5000, 200, 400, 0.01
    figures = {"cold_start_s": median(cold_start(programs) for _ in range(3))}
    with running_grid(programs, SLOTS) as grid:
        figures |= idle_cost(grid)
        grid.time_jobs("run", 1, 200, TRUE)  # warms up
        figures["latency_ms"] = 1000 * median(grid.time_jobs("run", 50, 1, TRUE))
        figures["run_process_ms"] = 1000 * median(grid.time_command("run", "--", TRUE) for _ in range(50))
        figures["cmd_per_s"] = commands / median(grid.time_jobs("run", 3, commands, TRUE))
        write_layers(grid.folder / "chain.toml", links, 1)
        figures["chain_ms"] = 1000 * median(grid.time_command("run", "chain.toml") for _ in range(3)) / links
        figures["noop_per_s"] = noop_rate(grid, commands)
        seconds = median(grid.time_jobs("run", 3, sleeps, "/bin/sleep", str(sleep_seconds)))
        figures["efficiency"] = sleeps * sleep_seconds / SLOTS / seconds
    return figures


def shares(programs: Path) -> Figures:
    """How three busy jobs divide one core over half a minute, by their own account."""
    with running_grid(programs, worker_cpus=1) as grid:
        start = time.time() + 3  # by when all three have begun
        spin = [sys.executable, str(Path(__file__).resolve().with_name("spin.py"))]
        window = [str(start), str(start + 30)]
        jobs = [grid.souk("submit", "--bid", str(bid), "--", *spin, *window) for bid in BIDS]
        grid.souk("wait", *jobs)
        seconds = [float(grid.souk("logs", job)) for job in jobs]
    return {f"share_of_bid_{bid}": 100 * got / sum(seconds) for bid, got in zip(BIDS, seconds)}


def home_peak_mb(grid: Grid) -> float:
    return max(memory_mb([process], "status", "VmHWM") for process in grid.processes("home"))


def huge_array(programs: Path) -> Figures:
    with running_grid(programs) as grid:
        def submit_ms(tasks: int) -> float:
            seconds = grid.time_command("submit", "--array", f"1-{tasks}", "--", TRUE)
            grid.souk("cancel", "last")
            return 1000 * seconds

        def peak_mb_after(tasks: int) -> float:
            while grid.listing("status", "last")["tasks"]["done"] < tasks:
                time.sleep(0.5)
            return home_peak_mb(grid)

        single, whole = zip(*((submit_ms(1), submit_ms(10 ** 7)) for _ in range(15)))
        grid.souk("submit", "--array", f"1-{10 ** 7}", "--", TRUE)
        return {"single_submit_ms": median(single), "array_submit_ms": median(whole),
                "array_early_peak_mb": peak_mb_after(50_000), "array_late_peak_mb": peak_mb_after(200_000),
                "array_status_ms": 1000 * grid.time_command("status", "last"),
                "array_cancel_ms": 1000 * grid.time_command("cancel", "last")}


def queue_of(programs: Path, jobs: int) -> Figures:
    """Queues separate jobs while the worker is off sale, and then lets them all run."""
    with running_grid(programs) as grid:
        grid.souk("drain", "worker", "--wait")
        submits = grid.time_jobs("submit", jobs, 1, TRUE)
        listing = grid.time_command("status")
        grid.souk("resume", "worker")
        grid.souk("wait", "last")
        while not all(ends := [job["finished"] for job in grid.listing("status")]):
            time.sleep(0.5)
        return {f"queue_{jobs}_submit_ms": 1000 * mean(submits[-max(10, jobs // 10):]),
                f"queue_{jobs}_start_ms": 1000 * (max(ends) - min(ends)) / (jobs - 1),
                f"queue_{jobs}_status_ms": 1000 * listing,
                f"queue_{jobs}_home_peak_mb": home_peak_mb(grid)}


def heavy_output(programs: Path) -> Figures:
    megabytes = 256
    with running_grid(programs) as grid:
        [stored] = grid.time_jobs("run", 1, 1, "head", "-c", f"{megabytes}M", "/dev/zero")
        return {"output_stored_mb_per_s": megabytes / stored,
                "output_read_mb_per_s": megabytes / grid.time_command("logs", "last"),
                "output_home_peak_mb": home_peak_mb(grid)}


def large(programs: Path) -> Figures:
    return huge_array(programs) | queue_of(programs, 10) | queue_of(programs, 10_000) | heavy_output(programs)
