"""Running the cases that have no record yet, with progress."""

import shutil
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from .cases import Case
from .errors import InputError
from .files import Json
from .measure import Outcome, RunError, describe_machine, measure, seconds_of
from .store import Record, Store


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def run_cases(cases: list[Case], store: Store, programs: Path) -> None:
    waiting = [case for case in cases if store.record(case) is None]
    if len(waiting) < len(cases):
        say(f"resuming: {len(cases) - len(waiting)} of {len(cases)} cases have ended before")
    if not waiting:
        return
    machine = _machine(waiting, programs)
    start = time.monotonic()
    for number, case in enumerate(waiting, len(cases) - len(waiting) + 1):
        elapsed = timedelta(seconds=round(time.monotonic() - start))
        say(f"[{number:{len(str(len(cases)))}}/{len(cases)} {elapsed}] {case.name()} ... ", end="")
        outcome = measure(case)
        date = datetime.now().astimezone().isoformat(timespec="seconds")
        store.save(case, Record(outcome, machine, date))
        say(_summary(case, outcome))


def _machine(cases: list[Case], programs: Path) -> Json:
    """If not even this runs, the fault lies with no case, so none is recorded as failed."""
    case = min(cases, key=lambda case: case.placement.threads)
    if shutil.which(case.placement.launcher) is None:
        raise InputError(f"{case.placement.launcher} is not on PATH")
    try:
        return describe_machine(case, programs)
    except RunError as error:
        raise InputError(f"cannot start a single rank: {error}") from error


def _summary(case: Case, outcome: Outcome) -> str:
    if outcome.status != "done":
        return f"{outcome.status}: {outcome.message.splitlines()[0]}"
    if case.task == "kernel":
        return "done"
    best = min(outcome.reports, key=seconds_of)
    return f"{1e3 * seconds_of(best):.1f} ms, {best['iterations']} iterations"
