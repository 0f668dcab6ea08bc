"""Stands in for the launchers, sbatch, the terrace command and a peer, by the name it is given.

Each call is logged to $FAKE_LOG. A solve takes the `--act=` of its method as an order to misbehave.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

name, arguments = sys.argv[1], sys.argv[2:]
options = dict(word.split("=", 1) for word in arguments if word.startswith("--") and "=" in word)
ranks = int(os.environ.get("FAKE_RANKS", "1"))


def launch() -> None:
    command = arguments[2:]
    while command[0].startswith("-"):
        command.pop(0)
    os.execve(command[0], command, os.environ | {"FAKE_RANKS": arguments[1]})


def submit() -> None:
    lines = Path(arguments[0]).read_text().splitlines()
    for line in lines[1 : lines.index("set -e")]:
        assert line.startswith("#SBATCH ") and len(shlex.split(line)) == 2, line
    subprocess.run(["bash", arguments[0]], check=True)


def solve() -> None:
    act = options.get("--act")
    if act == "hang" or (act == "hang-once" and not Path("hung").exists()):
        Path("hung").write_text(str(os.getpid()))
        time.sleep(60)
    if act == "crash":
        sys.exit("<b>out of memory</b>")
    seconds = 0.1 / ranks / int(os.environ["OMP_NUM_THREADS"])
    level = {"unknowns": 1000, "ranks": ranks, "messages": 4, "bytes": 80, "reductions": 3}
    level_times = {"compute_seconds": seconds, "halo_seconds": 0.002, "reduction_seconds": 0.001}
    report = {
        "status": "stalled" if act == "stall" else "converged",
        "reason": "steps no longer help",
        "iterations": 4,
        "ranks": ranks,
        "setup_seconds": 0.01,
        "solve_seconds": seconds,
        "peak_bytes": 1e8 / ranks,
        "history": [{"seconds": n * seconds / 4, "relative_residual": 0.01**n} for n in range(5)],
        "levels": [level | level_times] * 2,
    }
    print("[node:1] a warning of the launcher")
    for _ in range(2 if act == "alone" else 1):
        print(json.dumps(report))
    sys.exit(act == "stall")


def peer() -> None:
    if "--list" in arguments:
        print(json.dumps(["slow", "broken", "fast"]))
        return
    tolerance = float(options.get("--rtol", 1e-8))
    iterations = {1e-2: 1, 1e-4: 2, 1e-6: 3, 1e-8: 4}[tolerance]
    report = {
        "converged": options["--setting"] != "broken",
        "iterations": iterations,
        "relative_residual": tolerance,
        "setup_seconds": 0.0,
        "solve_seconds": iterations
        * {"slow": 1, "broken": 0.01, "fast": 0.1}[options["--setting"]],
        "ranks": ranks,
        "version": "9.9",
    }
    print(json.dumps(report))


with Path(os.environ["FAKE_LOG"]).open("a") as log:
    print(json.dumps([name, *arguments]), file=log)
if arguments[0] == "info":
    print(json.dumps({"version": "0.1", "kokkos": "4.6", "back_end": "OpenMP"}))
else:
    {"mpirun": launch, "srun": launch, "sbatch": submit, "terrace": solve}.get(name, peer)()
