import json
from dataclasses import dataclass
from pathlib import Path

from harness.__main__ import main
from harness.results import Results, read_results

ROOT = Path(__file__).parents[2]
POISSON = '[[problem]]\ngrid = "poisson"\ndimension = 2\nsizes = [31, 63]\n'


def acting(*acts: str) -> str:
    """Methods with which the fake command misbehaves, and then one with which it works."""
    tables = (f'{{name = "{act}", options = "--act={act}"}}' for act in acts)
    return f'methods = [{", ".join(tables)}, "default"]\n'


@dataclass(frozen=True)
class Bench:
    """A working folder with a study file."""

    folder: Path

    @property
    def study(self) -> Path:
        return self.folder / "study.toml"

    @property
    def out(self) -> Path:
        return self.folder / "results" / "study"

    def run(self, text: str, *options: str, command: str = "run") -> int:
        self.study.write_text(text)
        return main([command, str(self.study), *options])

    def results(self) -> Results:
        return read_results(self.out / "results.json")

    def take_calls(self, program: str) -> list[list[str]]:
        """The arguments of a fake's calls since the last time, but for those that run no case."""
        log = self.folder / "calls"
        calls = [json.loads(line) for line in log.read_text().splitlines()]
        log.write_text("")
        return [call[1:] for call in calls if call[0] == program and not {"info", "-I"} & set(call)]
