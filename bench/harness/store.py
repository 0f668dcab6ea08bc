"""The folder of a study: its plan, and a file for each case that has ended."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from .cases import Case
from .errors import InputError
from .files import Json, read_json, write_json
from .measure import Outcome
from .plan import Plan


@dataclass(frozen=True)
class Record:
    outcome: Outcome
    machine: Json
    date: str


@dataclass(frozen=True)
class Store:
    folder: Path

    def save_plan(self, plan: Plan) -> None:
        write_json(self.folder / "plan.json", plan.to_json())

    def plan(self) -> Plan:
        path = self.folder / "plan.json"
        if not path.is_file():
            raise InputError(f"{self.folder} is not the folder of a study: it has no plan.json")
        return Plan.from_json(read_json(path))

    def save(self, case: Case, record: Record) -> None:
        write_json(self._path(case), asdict(record))

    def record(self, case: Case) -> Record | None:
        if not self._path(case).exists():
            return None
        values = read_json(self._path(case))
        return Record(Outcome(**values["outcome"]), values["machine"], values["date"])

    def forget(self, case: Case) -> None:
        self._path(case).unlink(missing_ok=True)

    def count_outdated(self, plan: Plan) -> int:
        return len(set(self.folder.glob("runs/*.json")) - set(map(self._path, plan.cases)))

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Two commands that ran a study at once would disturb each other's times."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError(f"another command is running in {self.folder}") from error
            yield

    def _path(self, case: Case) -> Path:
        return self.folder / "runs" / f"{case.key()}.json"
