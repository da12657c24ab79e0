"""Measures Souk on this machine, and other schedulers beside it if their drivers are given."""
import argparse
import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import dashboard_workload
import file_workloads
import scale_workloads
import owner_workloads
import tables
import workloads

WORKLOADS = {"speed": workloads.speed, "shares": workloads.shares, "large": workloads.large,
             "files": file_workloads.files, "guests": file_workloads.guests, "agents": workloads.agents,
             "owner": owner_workloads.owner,
             "mixed": scale_workloads.mixed, "scale": scale_workloads.scale,
             "dashboard": dashboard_workload.dashboard}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__,
                                     epilog="The nodes keep their state under $TMPDIR, or else /var/tmp.")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), metavar="WORKLOAD",
                        help=f"{', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--peers", type=Path, metavar="PATH",
                        help="a folder of drivers named bench_NAME.py, in which `run NAME` prints the speed "
                             "figures as a line of JSON; they find the peers themselves in $PEERS_DIR")
    parser.add_argument("--against", default="floor,ray,taskvine", metavar="NAMES",
                        help="the peers to run, or all (default: %(default)s)")
    parser.add_argument("--programs", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin",
                        metavar="PATH", help="the folder that holds souk and souk-bench (default: build/bin)")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}; choose from {', '.join(WORKLOADS)}")
    if arguments.peers is None:
        arguments.against = []
        return arguments
    if "speed" not in arguments.workloads:
        parser.error("--peers needs the speed workload")
    drivers = sorted(driver.stem.removeprefix("bench_") for driver in arguments.peers.glob("bench_*.py"))
    arguments.against = drivers if arguments.against == "all" else arguments.against.split(",")
    if missing := set(arguments.against or ["any peer"]) - set(drivers):
        parser.error(f"{arguments.peers} has no driver for {missing.pop()}")
    return arguments


def run_peer(folder: Path, name: str) -> dict[str, Any]:
    """A peer that fails has no figures, and does not spoil the others'."""
    print(f"Running {name}", file=sys.stderr)
    ended = subprocess.run([folder.resolve() / "run", name], capture_output=True, text=True)
    if ended.returncode == 0 and ended.stdout:
        return dict(json.loads(ended.stdout.splitlines()[-1]))
    print(f"{name} failed:\n{ended.stderr[-1000:]}", file=sys.stderr)
    return {}


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped
    figures = {}
    peers: tables.Peers = {}
    for name in arguments.workloads:
        print(f"Running the {name} workload", file=sys.stderr)
        figures[name] = WORKLOADS[name](arguments.programs.resolve())
        if name == "speed":  # straight after, while the machine is in the same state
            peers = {peer: run_peer(arguments.peers, peer) for peer in arguments.against}
    if arguments.json:
        print(json.dumps({"souk": figures, "peers": peers}, indent=2))
    else:
        layouts = {"speed": lambda speed: tables.speed_table(speed, peers),
                   "shares": tables.shares_table, "large": tables.large_table, "agents": tables.agents_table,
                   "files": file_workloads.files_table, "guests": file_workloads.guests_table,
                   "owner": owner_workloads.owner_table,
                   "mixed": scale_workloads.mixed_table, "scale": scale_workloads.scale_table,
                   "dashboard": dashboard_workload.dashboard_table}
        print("\n\n".join(layouts[name](found) for name, found in figures.items()))
    return 0 if all(peers.values()) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RuntimeError as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
