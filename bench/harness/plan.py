"""From a study to its cases."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from .cases import TERRACE, Case
from .errors import InputError
from .files import Json
from .launch import Placement
from .model import SCHEDULES
from .problems import Folders, Grid, MatrixFile, Size
from .study import DEFAULT_METHOD, Method, Network, Problem, Study

CALIBRATION = "projection-calibration"

# It has enough levels for the number of sweeps to stop growing.
_LEAST_CALIBRATION_SIDE = 127
# As in bench/kernels.cpp.
_KERNEL_POINTS_LOG2 = 24


@dataclass(frozen=True)
class Modelled:
    """A problem whose weak scaling is to be projected."""

    problem: str
    grid: str
    sides: list[int]
    ranks: int  # that share a grid of those sides


@dataclass(frozen=True)
class Plan:
    name: str
    commit: str
    programs: str
    cases: list[Case]
    network: Network | None
    modelled: list[Modelled]

    def to_json(self) -> Json:
        return asdict(self)

    @staticmethod
    def from_json(values: Json) -> "Plan":
        parts: Json = {
            "cases": [Case.from_json(case) for case in values["cases"]],
            "network": values["network"] and Network(**values["network"]),
            "modelled": [Modelled(**problem) for problem in values["modelled"]],
        }
        return Plan(**values | parts)


def make_plan(study: Study, launcher: str, folders: Folders) -> Plan:
    """Also generates the inputs that are missing."""
    planner = _Planner(study, launcher, folders)
    cases = [case for problem in study.problems for case in planner.solves(problem)]
    cases += planner.kernels()
    modelled = _modelled(study)
    if study.network and "weak" in study.kinds and not modelled:
        names = " or ".join(SCHEDULES)
        raise InputError(
            f"[projection] needs a problem on the grid {names}, with its default method"
        )
    cases += map(planner.calibration, modelled)
    if not cases:
        raise InputError("there is nothing to run: a matrix from a file has no weak study")
    for case in cases:
        if not Path(case.command[0]).is_file():
            raise InputError(f"{case.name()} needs {case.command[0]}, which has not been built")
        case.fingerprint = case.present_fingerprint()
    commit = _commit(folders.programs)
    return Plan(study.name, commit, str(folders.programs), cases, study.network, modelled)


def _modelled(study: Study) -> list[Modelled]:
    if not study.network or "weak" not in study.kinds:
        return []
    return [
        Modelled(problem.name, problem.source.name, list(problem.sizes[0]), study.ranks[0])
        for problem in study.problems
        if isinstance(problem.source, Grid)
        and problem.source.name in SCHEDULES
        and Method(DEFAULT_METHOD, []) in problem.methods
    ]


@dataclass(frozen=True)
class _Point:
    position: int
    size: Size
    ranks: int
    threads: int


@dataclass(frozen=True)
class _Planner:
    study: Study
    launcher: str
    folders: Folders

    def solves(self, problem: Problem) -> list[Case]:
        """A case that several kinds of study share runs once."""
        cases: dict[str, Case] = {}
        for kind in self.study.kinds:
            for point in self._points(kind, problem):
                for case in self._solves_at(problem, point):
                    cases.setdefault(case.name(), case).studies[kind] = point.position
        if peers := [case for case in cases.values() if case.solver != TERRACE]:
            max(peers, key=_suitability_for_history).traced = True
        return list(cases.values())

    def kernels(self) -> Iterator[Case]:
        dimension, threads = self.study.kernel_dimension, self.study.threads[-1]
        side = 2 ** (_KERNEL_POINTS_LOG2 // dimension) - 1
        for name in dict.fromkeys(self.study.kernels):
            pattern = f"^{re.escape(name)}/{dimension}d/"
            case = Case(
                *("kernel", f"kernel-{name}", f"{dimension}d", TERRACE, "both"),
                unknowns=side**dimension,
                placement=self._placement(1, threads),
                command=self._command("bench_kernels", f"--benchmark_filter={pattern}"),
                repeats=self.study.repeats,
                timeout=self.study.timeout,
            )
            yield case
            if "hypre" in self.study.peers:
                sides = ",".join([str(side)] * dimension)
                yield replace(
                    case,
                    solver="hypre",
                    method="double",
                    placement=self._placement(threads, 1),
                    command=self._command(
                        "peer_hypre_kernels", "kernels", f"--n={sides}", f"--setting={name}"
                    ),
                )

    def calibration(self, problem: Modelled) -> Case:
        """Only its counts matter. Two ranks share every level, so that each shows its exchanges."""
        sides = tuple(max(side, _LEAST_CALIBRATION_SIDE) for side in problem.sides)
        instance = Grid(problem.grid).instance(sides, self.folders)
        return Case(
            *("solve", problem.problem, instance.label, TERRACE, CALIBRATION, instance.unknowns),
            placement=self._placement(2, 1),
            command=self._command(TERRACE, *instance.arguments, "--least-unknowns=1", "--json"),
            repeats=1,
            timeout=self.study.timeout,
        )

    def _points(self, kind: str, problem: Problem) -> list[_Point]:
        ranks, threads, sizes = self.study.ranks, self.study.threads, problem.sizes
        if kind == "strong":
            return [_Point(n, sizes[-1], n, threads[0]) for n in ranks]
        if kind == "thread":
            return [_Point(n, sizes[-1], ranks[0], n) for n in threads]
        if kind == "size":
            return [_Point(n, size, ranks[-1], threads[0]) for n, size in enumerate(sizes)]
        if isinstance(problem.source, MatrixFile):
            return []
        grown = problem.source.grown
        return [_Point(n, grown(sizes[0], n / ranks[0]), n, threads[0]) for n in ranks]

    def _solves_at(self, problem: Problem, point: _Point) -> Iterator[Case]:
        instance = problem.source.instance(point.size, self.folders)

        def case(solver: str, method: str, placement: Placement, command: list[str]) -> Case:
            return Case(
                *("solve", problem.name, instance.label, solver, method, instance.unknowns),
                *(placement, command, self.study.repeats, self.study.timeout, instance.inputs),
            )

        for method in problem.methods:
            command = self._command(TERRACE, *instance.arguments, *method.options, "--json")
            yield case(TERRACE, method.name, self._placement(point.ranks, point.threads), command)
        if instance.peer and instance.peer.name in self.study.peers:
            # No peer is threaded, so each gets a rank on every core that Terrace has.
            placement = self._placement(point.ranks * point.threads, 1)
            command = self._command(instance.peer.program, *instance.peer_arguments)
            yield case(instance.peer.name, "best", placement, command)

    def _placement(self, ranks: int, threads: int) -> Placement:
        crowded = self.study.oversubscribe and ranks * threads > _cores()
        return Placement(ranks, threads, self.launcher, self.study.launcher_options, crowded)

    def _command(self, program: str, *arguments: str) -> list[str]:
        return [str(self.folders.programs / program), *arguments]


def _suitability_for_history(case: Case) -> tuple[bool, bool, int, int]:
    only_weak = set(case.studies) == {"weak"}
    return not case.placement.oversubscribed, not only_weak, case.unknowns, case.placement.ranks


def _cores() -> int:
    """Those that this process may use. Launchers do not count hardware threads either."""
    lists = (
        Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
        for number in os.sched_getaffinity(0)
    )
    return len({path.read_text() for path in lists})


def _commit(programs: Path) -> str:
    """Of the checkout in which the programs were built."""
    words = ["git", "-C", str(programs), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
