"""The model of each problem in a study: its check against the real runs, and its projection."""

import math
from dataclasses import asdict
from pathlib import Path

from .cases import TERRACE, Case
from .errors import InputError
from .files import Json
from .geometry import levels_of
from .measure import seconds_of
from .model import SCHEDULES, Counts, Model
from .plan import CALIBRATION, Modelled, Plan
from .problems import Grid
from .store import Store
from .study import DEFAULT_METHOD, Network

Run = tuple[Case, Json]


def project_all(plan: Plan, network: Network, store: Store) -> list[Json]:
    projections = []
    for problem in plan.modelled:
        runs = [
            (case, min(record.outcome.reports, key=seconds_of))
            for case in plan.cases
            if (case.problem, case.solver) == (problem.problem, TERRACE)
            and (record := store.record(case))
            and record.outcome.reports
        ]
        try:
            parts = _project(problem, runs, network, Path(plan.programs))
        except (InputError, OSError) as error:
            parts = {"error": str(error)}
        projections.append({"problem": problem.problem, **asdict(network), **parts})
    return projections


def _project(problem: Modelled, runs: list[Run], network: Network, programs: Path) -> Json:
    calibrations = [report for case, report in runs if case.method == CALIBRATION]
    usual = [(case, report) for case, report in runs if case.method == DEFAULT_METHOD]
    weak = [run for run in usual if "weak" in run[0].studies]
    timed = [run for run in weak if not run[0].placement.oversubscribed]
    if not calibrations or not timed:
        raise InputError("it needs its calibration, and a weak run that is not oversubscribed")
    model = Model(SCHEDULES[problem.grid], calibrations[0])
    case, timing = max(timed, key=lambda run: run[0].placement.ranks)

    def check(case: Case, report: Json) -> Json:
        ranks = case.placement.ranks
        levels = levels_of(programs, [int(side) for side in case.size.split("x")], ranks)
        return {
            "ranks": ranks,
            "size": case.size,
            "counted": asdict(Counts.counted_in(report)),
            "predicted": asdict(model.counts(levels, report["iterations"])),
        }

    def point(ranks: int) -> Json:
        sides = Grid.grown(tuple(problem.sides), ranks / problem.ranks)
        levels, iterations = levels_of(programs, sides, ranks), timing["iterations"]
        return {
            "ranks": ranks,
            "unknowns": math.prod(sides),
            "owners": [level.owners for level in levels],
            **asdict(model.counts(levels, iterations)),
            "compute_seconds": model.compute_seconds(levels, timing),
            "halo_seconds": model.halo_seconds(levels, iterations, network),
            "reduction_seconds": model.reduction_seconds(levels, iterations, ranks, network),
        }

    steps = (case.placement.ranks * 4**power for power in range(10))
    return {
        "timed_on": case.name(),
        "iterations": timing["iterations"],
        "checks": [check(*run) for run in usual if run[0].placement.ranks > 1],
        "points": [
            point(n) for n in [*(n for n in steps if 2 * n <= network.ranks), network.ranks]
        ],
    }
