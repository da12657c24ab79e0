"""Keeps a core busy, and prints the CPU seconds that it got between two times of day."""
import sys
import time


def cpu_seconds_at(moment: float) -> float:
    while time.time() < moment:
        pass
    return time.process_time()


if __name__ == "__main__":
    at_start, at_end = (cpu_seconds_at(float(moment)) for moment in sys.argv[1:3])
    print(at_end - at_start)
