"""Running one case, as often as it asks."""

import json
import shlex
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from .cases import TERRACE, Case
from .files import Json
from .launch import launch

_BAD_INPUT = 2
_LOOSER_TOLERANCES = (1e-2, 1e-4, 1e-6)
# After each round, a peer's settings that are this much slower than its best drop out.
_HOPELESS = 2


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "failed", "skipped"]
    message: str = ""
    # What the program printed in each repeat.
    reports: list[Json] = field(default_factory=list)


class RunError(Exception):
    pass


class RefusalError(RunError):
    """The program does not take these arguments."""


def seconds_of(report: Json) -> float:
    return float(report["setup_seconds"] + report["solve_seconds"])


def measure(case: Case) -> Outcome:
    try:
        if case.present_fingerprint() != case.fingerprint:
            raise RunError("the program or an input has changed since the study was started")
        if case.solver == TERRACE:
            run = _solve if case.task == "solve" else _kernel
        elif case.task == "kernel":
            run = _solve
        else:
            return Outcome("done", reports=_best_setting(case))
        return Outcome("done", reports=[run(case) for _ in range(case.repeats)])
    except RefusalError as error:
        return Outcome("failed" if case.solver == TERRACE else "skipped", str(error))
    except (RunError, OSError) as error:
        return Outcome("failed", str(error))


def describe_machine(case: Case, programs: Path) -> Json:
    """The node and the build, as seen by one rank of the case."""
    single = replace(case.placement, ranks=1)
    script = [sys.executable, "-I", str(Path(__file__).with_name("machine.py"))]
    machine: Json = _printed(replace(case, placement=single, command=script))
    info = [str(programs / TERRACE), "info", "--json"]
    return machine | {"build": _printed(replace(case, placement=single, command=info))}


def _printed(case: Case, *arguments: str) -> Any:
    words = [*case.command, *arguments]
    ended = launch(case.placement, words, case.timeout)
    if ended.status is None:
        raise RunError(f"stopped at the time-out of {case.timeout:g} s")
    # Launchers and libraries may print lines of their own.
    values = _json_values(ended.output)
    if len(values) > 1:
        raise RunError(f"{len(values)} ranks each ran alone: is it built with this launcher's MPI?")
    if values and (ended.status == 0 or (ended.status == 1 and "iterations" in values[0])):
        return values[0]
    lines = (ended.errors or ended.output).strip().splitlines()
    told = [line for line in lines if line.strip("- ")][:12] or ["it printed nothing"]
    command = shlex.join(case.placement.command() + words)
    message = "\n".join([*told, f"status {ended.status} from {command}"])
    raise RefusalError(message) if ended.status == _BAD_INPUT else RunError(message)


def _json_values(output: str) -> list[Any]:
    """Those that begin a line. NaN and infinity, which are not JSON, become None."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    values, start = [], 0
    while start < len(output):
        if output[start] in "{[":
            try:
                value, start = decoder.raw_decode(output, start)
                values.append(value)
            except ValueError:
                pass
        start = output.find("\n", start) + 1 or len(output)
    return values


def _solve(case: Case, *arguments: str) -> Json:
    report: Json = _printed(case, *arguments)
    if not {"setup_seconds", "solve_seconds"} <= set(report):
        raise RunError(f"it printed no times, but {json.dumps(report)[:200]}")
    if report.get("status") != "converged" and not report.get("converged"):
        raise RunError(f"it did not converge: {report.get('reason', 'the residual is too large')}")
    if report["ranks"] != case.placement.ranks:
        raise RunError(f"it ran on {report['ranks']} ranks, not {case.placement.ranks}")
    return report


def _kernel(case: Case) -> Json:
    try:
        return {"benchmarks": _printed(case, "--benchmark_format=json")["benchmarks"]}
    except RunError as error:
        listing = launch(case.placement, [case.command[0], "--benchmark_list_tests"], case.timeout)
        names = dict.fromkeys(line.split("/")[0] for line in listing.output.splitlines())
        raise RunError(f"{error}\nthe kernels are {', '.join(names)}") from error


def _best_setting(case: Case) -> list[Json]:
    """The peer itself lists the settings that are worth running at this size."""
    runs: dict[str, list[Json]] = {setting: [] for setting in _printed(case, "--list")}
    if not runs:
        raise RefusalError("the peer has no good setting at this size")
    for _ in range(case.repeats):
        for setting in list(runs):
            try:
                runs[setting].append(_solve(case, f"--setting={setting}") | {"setting": setting})
            except RunError:
                del runs[setting]
                if not runs:
                    raise
        times = {setting: min(map(seconds_of, reports)) for setting, reports in runs.items()}
        best = min(times, key=times.__getitem__)
        runs = {name: runs[name] for name in runs if times[name] <= _HOPELESS * times[best]}
    if case.traced:
        fastest = min(runs[best], key=seconds_of)
        fastest["history"] = _history(case, fastest)
    return runs[best]


def _history(case: Case, final: Json) -> list[Json]:
    """hypre has no monitor, so each point is a solve of its own, with its true residual."""
    points = {}
    for tolerance in _LOOSER_TOLERANCES:
        try:
            report = _solve(case, f"--setting={final['setting']}", f"--rtol={tolerance}")
        except RunError:
            continue
        points[report["iterations"]] = report
    points[final["iterations"]] = final
    history = [{"seconds": 0.0, "relative_residual": 1.0}]
    for report in points.values():
        # A run that stops earlier cannot need longer, whatever disturbed it.
        later = (other for other in points.values() if other["iterations"] >= report["iterations"])
        seconds = min(other["solve_seconds"] for other in later)
        history.append({"seconds": seconds, "relative_residual": report["relative_residual"]})
    return history
