"""Lays the benchmark's figures out for reading."""
from typing import Any, Callable, Iterable, Optional

from workloads import BIDS, Figures

Peers = dict[str, dict[str, Any]]

# The peer that has no scheduler at all: a limit, and no rival.
FLOOR = "floor"

SPEED_ROWS: list[tuple[str, str, Callable[[Iterable[float]], float]]] = [
    ("cmd_per_s", "commands a second", max),
    ("noop_per_s", "no-op agent tasks a second", max),
    ("latency_ms", "one task, client library (ms)", min),
    ("run_process_ms", "one task, whole `souk run` (ms)", min),
    ("chain_ms", "a link in a chain (ms)", min),
    ("efficiency", "efficiency on 10 ms tasks", max),
    ("idle_rss_mb", "idle RSS (MB)", min),
    ("idle_pss_mb", "idle PSS (MB)", min),
    ("idle_node_mb", "idle RSS of the larger node (MB)", min),
    ("idle_cpu_percent", "idle CPU (% of a core)", min),
    ("cold_start_s", "cold start to first result (s)", min),
]
SPECIAL_RATIOS = [("cmd_per_s", FLOOR, "two_spawners_per_s", "commands a second, to two bare spawners'"),
                  ("run_process_ms", "slurm", "latency_ms", "a whole `souk run`, to srun's milliseconds")]


def shown(number: Optional[float]) -> str:
    if number is None:
        return "-"
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
                     for row in rows)


def speed_table(figures: Figures, peers: Peers) -> str:
    rows = [["speed", "souk", *peers, *(["souk/best peer", "souk/floor"] if peers else [])]]
    for key, title, best_of in SPEED_ROWS:
        row = [figures[key], *(theirs.get(key) for theirs in peers.values())]
        if peers:
            rivals = [theirs[key] for name, theirs in peers.items() if name != FLOOR and theirs.get(key)]
            floor = peers.get(FLOOR, {}).get(key)
            row.append(figures[key] / best_of(rivals) if rivals else None)
            row.append(figures[key] / floor if floor else None)
        rows.append([title, *map(shown, row)])
    text = table(rows)
    for key, peer, theirs, title in SPECIAL_RATIOS:
        if other := peers.get(peer, {}).get(theirs):
            text += f"\n{title} ({shown(other)}): {shown(figures[key] / other)}"
    return text


def agents_table(figures: Figures) -> str:
    def row(title: str, own: str, bare: str) -> list[str]:
        return [title, *map(shown, (figures[own], figures[bare], figures[own] / figures[bare]))]

    return table([["agents", "souk", "bare ZeroMQ", "ratio"],
                  row("a move with 1 KiB, to a round trip (us)", "small_move_us", "bare_round_trip_us"),
                  row("moves with 1 MiB, to a stream (MB/s)", "large_move_mb_per_s", "bare_mb_per_s"),
                  ["100,000 no-op tasks (a second)", shown(figures["many_noops_per_s"]), "-", "-"]])


def shares_table(figures: Figures) -> str:
    rows = [[f"bid {bid}", f"{figures[f'share_of_bid_{bid}']:.2f}", f"{100 * bid / sum(BIDS):.2f}"]
            for bid in BIDS]
    return table([["shares of one core", "got (%)", "paid for (%)"], *rows])


def large_table(figures: Figures) -> str:
    def row(title: str, *keys: str) -> list[str]:
        return [title, *(shown(figures[key]) for key in keys)]

    def queue_row(title: str, key: str) -> list[str]:
        return row(title, f"queue_10_{key}", f"queue_10000_{key}")

    return "\n\n".join(map(table, [
        [["an array of 10 million tasks", ""],
         row("`souk submit` (ms)", "array_submit_ms"),
         row("  of one task (ms)", "single_submit_ms"),
         row("`souk status` (ms)", "array_status_ms"),
         row("`souk cancel` (ms)", "array_cancel_ms"),
         row("home's peak memory, 50,000 tasks in (MB)", "array_early_peak_mb"),
         row("  200,000 tasks in (MB)", "array_late_peak_mb")],
        [["separate jobs in the queue", "10", "10,000"],
         queue_row("submitting one more (ms)", "submit_ms"),
         queue_row("from one job's end to the next (ms)", "start_ms"),
         queue_row("listing them all (ms)", "status_ms"),
         queue_row("home's peak memory (MB)", "home_peak_mb")],
        [["256 MB of output from one task", ""],
         row("stored at home (MB/s)", "output_stored_mb_per_s"),
         row("read by `souk logs` (MB/s)", "output_read_mb_per_s"),
         row("home's peak memory (MB)", "output_home_peak_mb")]]))
