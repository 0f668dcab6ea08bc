"""Job scripts: one for each number of ranks and threads, so that no job holds nodes idle."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from .cases import Case
from .files import slug, write_json, write_whole
from .plan import Plan
from .store import Store
from .study import Study


def write_jobs(study: Study, plan: Plan, store: Store) -> Path | None:
    """Returns the script that submits them, or None if every case has ended."""
    jobs: dict[tuple[int, int], list[Case]] = {}
    for case in plan.cases:
        if store.record(case) is None:
            jobs.setdefault((case.placement.ranks, case.placement.threads), []).append(case)
    folder = store.folder / "jobs"
    for old in folder.glob("*.sh"):
        old.unlink()
    if not jobs:
        return None
    submit = ["#!/bin/sh", "set -e", 'cd -- "$(dirname -- "$0")"']
    for (ranks, threads), cases in sorted(jobs.items()):
        name = f"{ranks}x{threads}"
        listing = folder / f"{name}.json"
        write_json(listing, {"programs": plan.programs, "cases": list(map(asdict, cases))})
        _write_script(folder / f"{name}.sh", _job(study, name, cases[0], store, listing))
        submit.append(f"sbatch {name}.sh")
    _write_script(folder / "submit.sh", submit)
    return folder / "submit.sh"


def _job(study: Study, name: str, case: Case, store: Store, listing: Path) -> list[str]:
    options = [
        f"--job-name={slug(study.name)}-{name}",
        f"--output={name}-%j.log",
        f"--ntasks={case.placement.ranks}",
        f"--cpus-per-task={case.placement.threads}",
        *study.slurm_options,
    ]
    command = [sys.executable, "-B", "-P", "-m", "harness", "job", str(store.folder), str(listing)]
    return [
        "#!/bin/bash",
        *(f"#SBATCH {shlex.quote(option)}" for option in options),
        "set -e",
        *study.slurm_setup,
        f"export PYTHONPATH={shlex.quote(str(Path(__file__).parents[1]))}",
        f"exec {shlex.join(command)}",
    ]


def _write_script(path: Path, lines: list[str]) -> None:
    write_whole(path, "\n".join(lines) + "\n")
    path.chmod(0o755)
