"""Results in Google Benchmark's JSON: writing them from the records, and reading them back."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

from .cases import TERRACE, Case
from .errors import InputError
from .files import Json, read_json
from .measure import seconds_of
from .plan import Plan
from .store import Record

FORMAT = 1
PARTS = ("compute", "halo", "reduction")

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def benchmark_json(plan: Plan, records: list[tuple[Case, Record]]) -> Json:
    benchmarks = []
    families = [(case, record, name) for case, record in records for name in _methods(case, record)]
    for index, (case, record, method) in enumerate(families):
        benchmarks += _family(index, case, record, method)
    return {"context": _context(plan, records), "benchmarks": benchmarks}


def _context(plan: Plan, records: list[tuple[Case, Record]]) -> Json:
    """Keys of our own hold text, as those that Google Benchmark lets a program add."""
    machine = dict(records[0][1].machine)
    build = machine.pop("build")
    versions = {
        f"{key}_version": build[key]
        for key in ("kokkos", "kokkos_kernels", "compiler", "mpi", "hypre")
        if key in build
    }
    for case, record in records:
        for report in record.outcome.reports:
            if case.solver != TERRACE:
                versions[f"{case.solver}_version"] = report["version"]
    return {
        "date": max(record.date for _, record in records),
        "executable": str(Path(plan.programs, TERRACE)),
        **machine,
        "cpu_model": "; ".join(sorted({record.machine["cpu_model"] for _, record in records})),
        "library_build_type": "release",
        "json_schema_version": 1,
        "terrace_results_format": str(FORMAT),
        "study": plan.name,
        "commit": plan.commit,
        "back_end": build["back_end"],
        "terrace_version": build["version"],
        **versions,
    }


def _methods(case: Case, record: Record) -> list[str]:
    is_pair = case.task == "kernel" and case.solver == TERRACE and record.outcome.reports
    return ["float", "double"] if is_pair else [case.method]


def _family(index: int, case: Case, record: Record, method: str) -> list[Json]:
    outcome = record.outcome
    head: Json = {
        "name": case.name(method),
        "family_index": index,
        "per_family_instance_index": 0,
        "run_name": case.name(method),
        "run_type": "iteration",
        "repetitions": max(1, len(outcome.reports)),
        "threads": case.placement.threads,
    }
    labels: Json = {
        "host_name": record.machine["host_name"],
        "case": {
            **{key: getattr(case, key) for key in ("task", "problem", "size", "solver", "studies")},
            "method": method,
            "oversubscribed": case.placement.oversubscribed,
        },
        "ranks": case.placement.ranks,
        "unknowns": case.unknowns,
    }
    if outcome.status != "done":
        failure = {"error_occurred": True, "error_message": outcome.message}
        skip = {"skipped": True, "skip_message": outcome.message}
        why = failure if outcome.status == "failed" else skip
        return [head | {"repetition_index": 0} | why | _times(0, iterations=0) | labels]

    runs = [
        head | {"repetition_index": number} | labels | _figures(case, report, method)
        for number, report in enumerate(outcome.reports)
    ]
    return runs + _aggregates(head, [run["real_time"] / 1e3 for run in runs])


def _times(seconds: float, iterations: int = 1) -> Json:
    milliseconds = 1e3 * seconds
    return {
        "iterations": iterations,
        "real_time": milliseconds,
        "cpu_time": milliseconds,
        "time_unit": "ms",
    }


def _figures(case: Case, report: Json, method: str) -> Json:
    if case.task == "kernel" and case.solver == TERRACE:
        run = next(run for run in report["benchmarks"] if run["name"].split("/")[2] == method)
        rates = {key: run[key] for key in ("GB_per_s", "triad_GB_per_s")}
        return _times(run["real_time"] * _SECONDS[run["time_unit"]]) | rates
    figures = _times(seconds_of(report))
    if case.task == "kernel":
        return figures | {"GB_per_s": report["bytes"] / seconds_of(report) / 1e9}
    figures |= {"solver_iterations": report["iterations"]}
    kept = ["setup_seconds", "solve_seconds", "history"]
    if case.solver == TERRACE:
        kept += ["peak_bytes", "levels"]
        figures["unknowns"] = report["levels"][0]["unknowns"]
        for key in (*(f"{part}_seconds" for part in PARTS), "messages", "bytes"):
            figures[key] = sum(level[key] for level in report["levels"])
    else:
        figures["label"] = report["setting"]
    return figures | {key: report[key] for key in kept if key in report}


def _aggregates(head: Json, seconds: list[float]) -> list[Json]:
    if len(seconds) < 2:
        return []
    values = {
        "mean": statistics.mean(seconds),
        "median": statistics.median(seconds),
        "stddev": statistics.stdev(seconds),
        "min": min(seconds),
    }
    return [
        head
        | {"name": f"{head['name']}_{name}", "run_type": "aggregate"}
        | {"aggregate_name": name, "aggregate_unit": "time"}
        | _times(value, iterations=len(seconds))
        for name, value in values.items()
    ]


@dataclass
class Result:
    """The repetitions of one benchmark."""

    name: str
    # The entry of the fastest, or of the failure.
    best: Json
    # Empty if it failed or was skipped.
    seconds: list[float] = field(default_factory=list)

    @property
    def case(self) -> Json:
        case: Json = self.best["case"]
        return case

    @property
    def time(self) -> float:
        return min(self.seconds)

    @property
    def cores(self) -> int:
        return int(self.best["ranks"] * self.best["threads"])

    @property
    def failed(self) -> bool:
        return bool(self.best.get("error_occurred"))

    @property
    def message(self) -> str:
        return str(self.best.get("error_message") or self.best.get("skip_message") or "")


@dataclass(frozen=True)
class Results:
    context: Json
    by_name: dict[str, Result]
    projections: list[Json]


def read_results(path: Path) -> Results:
    """Takes the output of any Google Benchmark program too."""
    document = read_json(path)
    try:
        version = int(document["context"].get("terrace_results_format", FORMAT))
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, but this harness reads up to {FORMAT}")
        by_name: dict[str, Result] = {}
        for entry in document["benchmarks"]:
            if entry.get("run_type", "iteration") != "iteration":
                continue
            result = by_name.setdefault(entry["name"], Result(entry["name"], entry))
            if not entry.get("error_occurred") and not entry.get("skipped"):
                result.seconds.append(entry["real_time"] * _SECONDS[entry["time_unit"]])
                if result.seconds[-1] == result.time:
                    result.best = entry
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not Google Benchmark's JSON: {error!r}") from error
    return Results(document["context"], by_name, document.get("projections", []))
