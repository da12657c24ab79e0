"""The processes that descend from this one, so that tests can find strays and end only their own."""
import contextlib
import ctypes
import os
import signal
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """Keeps daemons, and whatever outlives its parent, among this process's descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def status_of(pid):
    """The fields of /proc/PID/status; none if the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def state_of(pid):
    return status_of(pid).get("State", "X")[0]


def is_alive(pid):
    return state_of(pid) not in "ZX"


def descendants(ancestor=None):
    parents = {int(pid): int(status_of(pid).get("PPid", 0)) for pid in os.listdir("/proc") if pid.isdigit()}
    family = [ancestor or os.getpid()]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return [pid for pid in family[1:] if is_alive(pid)]


def peak_memory(pid):
    return int(status_of(pid).get("VmHWM", "0").split()[0]) * 1024


def end_descendants():
    while remaining := descendants():
        for pid in remaining:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
