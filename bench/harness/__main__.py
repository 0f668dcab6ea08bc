"""Runs scaling studies, and turns their results into plots. See docs/studies.md."""

import argparse
import io
import os
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from .cases import Case
from .compare import compare, differences_in_setting
from .errors import InputError
from .files import read_json, write_json
from .launch import LAUNCHERS
from .plan import Plan, make_plan
from .problems import Folders
from .projection import project_all
from .report import write_report
from .results import benchmark_json, read_results
from .runner import run_cases, say
from .slurm import write_jobs
from .store import Store
from .study import KINDS, Study, read_study

DONE, FLAWED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def _run(arguments: argparse.Namespace) -> int:
    study, store = _open(arguments)
    with store.exclusively():
        plan = _plan(study, store, arguments, usual_launcher="mpirun")
        run_cases(plan.cases, store, Path(plan.programs))
        return _conclude(plan, store)


def _jobs(arguments: argparse.Namespace) -> int:
    study, store = _open(arguments)
    plan = _plan(study, store, arguments, usual_launcher="srun")
    submit = write_jobs(study, plan, store)
    if submit is None:
        say("every case has ended, so there is no job to write")
        return _conclude(plan, store)
    if not arguments.submit:
        say(f"submit the jobs with: {shlex.quote(str(submit))}")
    elif subprocess.run([submit]).returncode != 0:
        raise InputError(f"sbatch did not take all the jobs in {submit.parent}")
    say(f"when they have ended: scripts/study collect {shlex.quote(str(store.folder))}")
    return DONE


def _job(arguments: argparse.Namespace) -> int:
    listing = read_json(arguments.listing)
    cases = [Case.from_json(case) for case in listing["cases"]]
    run_cases(cases, Store(arguments.folder), Path(listing["programs"]))
    return DONE


def _collect(arguments: argparse.Namespace) -> int:
    store = Store(arguments.folder)
    return _conclude(store.plan(), store)


def _report(arguments: argparse.Namespace) -> int:
    print(write_report(arguments.results, arguments.out or arguments.results.parent))
    return DONE


def _compare(arguments: argparse.Namespace) -> int:
    old, new = read_results(arguments.old), read_results(arguments.new)
    if not arguments.threshold >= 0:
        raise InputError(f"--threshold takes a share from 0 up, not {arguments.threshold}")
    verdicts = compare(old, new, arguments.threshold)
    for difference in differences_in_setting(old, new):
        say(f"warning: {difference}")
    width = max(len(verdict.name) for verdict in verdicts)
    for verdict in verdicts:
        mark = "REGRESSION" if verdict.is_regression else ""
        print(f"{mark:10} {verdict.name:{width}}  {verdict.text}")
    regressions = sum(verdict.is_regression for verdict in verdicts)
    print(f"regressions: {regressions} of {len(verdicts)}")
    return FLAWED if regressions else DONE


def _open(arguments: argparse.Namespace) -> tuple[Study, Store]:
    study = read_study(arguments.study)
    folder = arguments.out or Path("results", arguments.study.stem)
    return replace(study, kinds=arguments.kinds or study.kinds), Store(folder.absolute())


def _plan(study: Study, store: Store, arguments: argparse.Namespace, usual_launcher: str) -> Plan:
    programs = os.environ.get("TERRACE_BIN") or Path(__file__).parents[2] / "build/release/bin"
    inputs = os.environ.get("TERRACE_BENCH_SYSTEMS") or store.folder / "inputs"
    folders = Folders(Path(programs).absolute(), Path(inputs).absolute())
    plan = make_plan(study, arguments.launcher or study.launcher or usual_launcher, folders)
    store.save_plan(plan)
    if outdated := store.count_outdated(plan):
        say(f"{outdated} earlier runs are left out: their settings, program or inputs differ")
    for case in plan.cases if arguments.retry else []:
        if (record := store.record(case)) and record.outcome.status != "done":
            store.forget(case)
    return plan


def _conclude(plan: Plan, store: Store) -> int:
    records = [(case, record) for case in plan.cases if (record := store.record(case))]
    if not records:
        raise InputError(f"no case has ended in {store.folder} yet")
    document = benchmark_json(plan, records)
    if missing := len(plan.cases) - len(records):
        document["context"]["incomplete"] = f"{missing} of {len(plan.cases)} cases have not ended"
        say(document["context"]["incomplete"])
    if len({record.machine["cpu_model"] for _, record in records}) > 1:
        say(f"warning: the runs were on different processors: {document['context']['cpu_model']}")
    path = store.folder / "results.json"
    write_json(path, document)
    if plan.network:
        write_json(path, document | {"projections": project_all(plan, plan.network, store)})
    print(path, write_report(path, store.folder), sep="\n")
    if failed := sum(record.outcome.status == "failed" for _, record in records):
        say(f"{failed} of {len(plan.cases)} cases failed; the report says why, --retry runs them")
    return FLAWED if failed or missing else DONE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/study", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="run|jobs|collect|report|compare")

    study = argparse.ArgumentParser(add_help=False)
    study.add_argument("study", type=Path, help="a study file, such as bench/studies/laptop.toml")
    study.add_argument("--out", type=Path, help="its folder; results/NAME by default")
    study.add_argument(
        "--as", dest="kinds", action="append", choices=KINDS, help="replaces the file's kinds"
    )
    study.add_argument("--launcher", choices=LAUNCHERS, help="replaces the file's")
    study.add_argument("--retry", action="store_true", help="run the failed cases again")

    command = commands.add_parser("run", parents=[study], help="run or resume a study")
    command.set_defaults(action=_run)

    command = commands.add_parser("jobs", parents=[study], help="write Slurm job scripts for it")
    command.add_argument("--submit", action="store_true", help="and pass them to sbatch")
    command.set_defaults(action=_jobs)

    command = commands.add_parser("job", description="What a job script calls.")
    command.add_argument("folder", type=Path)
    command.add_argument("listing", type=Path)
    command.set_defaults(action=_job)

    command = commands.add_parser("collect", help="make results and report from what has ended")
    command.add_argument("folder", type=Path, help="the study's folder")
    command.set_defaults(action=_collect)

    command = commands.add_parser("report", help="make the report from a result file")
    command.add_argument("results", type=Path)
    command.add_argument("--out", type=Path, help="a folder; that of the file by default")
    command.set_defaults(action=_report)

    command = commands.add_parser("compare", help="flag regressions between two result files")
    command.add_argument("old", type=Path)
    command.add_argument("new", type=Path)
    command.add_argument(
        "--threshold", type=float, default=0.1, help="the slowdown allowed beyond noise; 0.1"
    )
    command.set_defaults(action=_compare)
    return parser


def main(words: list[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    try:
        return int(arguments.action(arguments))
    except (InputError, OSError, MemoryError) as error:
        say(f"study: error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("\ninterrupted; the same command resumes")
        return INTERRUPTED


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name need not fit the locale.
    # Slurm ends a job with SIGTERM. The ranks must end with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    sys.exit(main())
