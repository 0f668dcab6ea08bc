"""A case is one row of the results: a program, its arguments and its ranks."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from .files import Json
from .launch import Placement

TERRACE = "terrace"


@dataclass
class Case:
    task: Literal["solve", "kernel"]
    problem: str
    size: str
    solver: str
    method: str
    unknowns: int
    placement: Placement
    command: list[str]
    repeats: int
    timeout: float
    inputs: list[str] = field(default_factory=list)
    # Of the program and the inputs, when the case was planned.
    fingerprint: str = ""
    # Whether a peer also runs to looser tolerances, which give its history.
    traced: bool = False
    # Its place on the axis of each kind of study that it is part of.
    studies: dict[str, int] = field(default_factory=dict)

    @staticmethod
    def from_json(values: Json) -> "Case":
        return replace(Case(**values), placement=Placement(**values["placement"]))

    def name(self, method: str | None = None) -> str:
        labels = (self.problem, self.size, self.solver, method or self.method)
        return "/".join(labels) + f"/ranks:{self.placement.ranks}/threads:{self.placement.threads}"

    def key(self) -> str:
        """Changes with anything that could change the measurement, and with nothing else."""
        facts = [asdict(self.placement), self.command, self.repeats, self.fingerprint, self.traced]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:20]

    def present_fingerprint(self) -> str:
        program = Path(self.command[0])
        stamps = [f"{_stamp(Path(path))}" for path in self.inputs]
        return " ".join([_digest(program, _stamp(program)), *stamps])


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@cache
def _digest(path: Path, _when: tuple[int, int]) -> str:
    """By content, since a build may link the same program again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
