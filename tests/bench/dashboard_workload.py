"""What an open dashboard and a stalled subscriber cost, as ratios of throughput within one run."""
import http.client
import json
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import zmq

from bench_grid import Grid, cpu_seconds, running_grid
from tables import shown, table
from workloads import SLOTS, TRUE, Figures

TASKS = 10_000
ROUNDS = 5
# After its last reader has gone, a grid goes on gathering events for this long.
LINGER_SECONDS = 10
# The first view and a job's, both open, with the seconds between their questions. See tools/dashboard/page.
QUESTIONS = {"chart?by=node": 1, "jobs?state=open": 1, "job?id=last": 1, "course?id=last": 2,
             "explanation?id=last": 3}
TIME_BETWEEN_NEWS = 0.2


@contextmanager
def started(grid: Grid, *arguments: str) -> Iterator[tuple[subprocess.Popen, str]]:
    """A command that runs until it is ended, and its first line."""
    with subprocess.Popen([grid.programs / "souk", *arguments], env=grid.environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            if not (line := process.stdout and process.stdout.readline()):
                raise RuntimeError(f"souk {arguments[0]} did not start")
            yield process, line.strip()
        finally:
            process.kill()


def act_as_page(url: str, closed: threading.Event, failures: list[Exception]) -> None:
    """A browser's own drawing is no cost to the grid, and may well be on another machine."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)

    def get(question: str) -> bytes:
        connection.request("GET", f"/api/{question}&{address.query}")
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"the dashboard answered {question} with {response.read()!r}")
        return response.read()

    due = dict.fromkeys(QUESTIONS, 0.0)
    news = {"run": 0, "position": 0}
    try:
        while not closed.is_set():
            began = time.monotonic()
            news = json.loads(get(f"live?run={news['run']}&position={news['position']}"))
            for question in (question for question in QUESTIONS if due[question] <= began):
                get(question)
                due[question] = began + QUESTIONS[question]
            closed.wait(began + TIME_BETWEEN_NEWS - time.monotonic())
    except (OSError, RuntimeError) as failure:
        failures.append(failure)


@contextmanager
def open_dashboard(grid: Grid, cpu_shares: list[float]) -> Iterator[None]:
    closed = threading.Event()
    failures: list[Exception] = []
    with started(grid, "dashboard") as (process, url):
        page = threading.Thread(target=act_as_page, args=(url, closed, failures))
        page.start()
        try:
            time.sleep(1)  # until every node is watched
            server = [Path(f"/proc/{process.pid}")]
            start, used = time.perf_counter(), cpu_seconds(server)
            yield
            cpu_shares.append((cpu_seconds(server) - used) / (time.perf_counter() - start))
        finally:
            closed.set()
            page.join()
    if failures:
        raise RuntimeError(str(failures[0]))


@contextmanager
def stalled_subscribers(grid: Grid) -> Iterator[None]:
    """One on the topic that reads nothing more, and one by key that is frozen."""
    with (zmq.Context() as context, context.socket(zmq.SUB) as subscriber,
          started(grid, "events") as (process, _)):
        subscriber.rcvhwm = 1
        subscriber.subscribe("")
        subscriber.connect(grid.souk("prices", "--endpoint"))
        subscriber.recv_multipart()
        process.send_signal(signal.SIGSTOP)
        yield


def dashboard(programs: Path) -> Figures:
    cpu_shares: list[float] = []
    with running_grid(programs, SLOTS) as grid:
        settings: dict[str, Callable[[], AbstractContextManager]] = {
            "unwatched": nullcontext, "stalled": lambda: stalled_subscribers(grid),
            "open": lambda: open_dashboard(grid, cpu_shares)}
        rates: dict[str, list[float]] = {name: [] for name in settings}
        for _ in range(ROUNDS):
            warm_until = time.monotonic() + LINGER_SECONDS
            while time.monotonic() < warm_until:
                grid.time_jobs("run", 1, TASKS // 10, TRUE)
            for name, setting in settings.items():
                with setting():
                    rates[name].append(TASKS / grid.time_jobs("run", 1, TASKS, TRUE)[0])
    figures = {"dashboard_cpu_percent": 100 * median(cpu_shares)}
    for name, found in rates.items():
        figures[f"{name}_cmd_per_s"] = median(found)
        figures[f"{name}_ratio"] = median(rate / plain for rate, plain in zip(found, rates["unwatched"]))
    return figures


def dashboard_table(figures: Figures) -> str:
    def row(title: str, name: str) -> list[str]:
        return [title, shown(figures[f"{name}_cmd_per_s"]), f"{figures[f'{name}_ratio']:.3f}"]

    return table([["watching the grid", "commands a second", "ratio"], row("nobody watches", "unwatched"),
                  row("two subscribers have stalled", "stalled"), row("a dashboard is open", "open"),
                  ["its process (% of a core)", shown(figures["dashboard_cpu_percent"]), "-"]])
