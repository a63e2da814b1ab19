"""Runs a command on a number of cores, and prints its time, its peak memory and its output as JSON.

It is a process of its own because a child's peak memory starts at its parent's.
"""

import json
import os
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
    began = time.perf_counter()
    finished = subprocess.run(sys.argv[2:], stdout=subprocess.PIPE, text=True)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(json.dumps({"seconds": seconds, "megabytes": megabytes, "output": finished.stdout[-200:]}))
    sys.exit(finished.returncode)
