import json
from pathlib import Path

import pytest

from harness.__main__ import main
from harness.files import Json


def runs(*times: float, **keys: object) -> list[Json]:
    return [{"name": "a", "real_time": time, "time_unit": "ms", **keys} for time in times]


def status(folder: Path, old: list[Json], new: list[Json], version: str = "1") -> int:
    paths = [folder / "old.json", folder / "new.json"]
    for path, benchmarks in zip(paths, (old, new), strict=True):
        context = {"terrace_results_format": version}
        path.write_text(json.dumps({"context": context, "benchmarks": benchmarks}))
    return main(["compare", *map(str, paths)])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (runs(100, 101, 102), runs(105, 106, 107), 0),
        (runs(100, 101, 102), runs(120, 121, 122), 1),
        (runs(100, 101, 900), runs(120, 121, 122), 1),
        (runs(100, 125, 130), runs(120, 121, 122), 0),
        (runs(100, 101, 102), runs(50, 500, 500), 0),
        (runs(100), runs(0.1, time_unit="s"), 0),
        (runs(100), runs(100) + runs(900, run_type="aggregate", name="a_stddev"), 0),
        (runs(100), runs(0, error_occurred=True, error_message="crash"), 1),
        (runs(0, error_occurred=True), runs(100), 0),
        (runs(100, solver_iterations=4), runs(100, solver_iterations=5), 0),
        (runs(100, solver_iterations=4), runs(100, solver_iterations=6), 1),
        (runs(100, peak_bytes=1e8), runs(100, peak_bytes=2e8), 1),
        (runs(100), runs(900, case={"oversubscribed": True}), 0),
        (runs(100), runs(100, name="b"), 2),
        (runs(100), runs(100, time_unit="days"), 2),
    ],
)
def test_exit_status(tmp_path: Path, old: list[Json], new: list[Json], expected: int) -> None:
    assert status(tmp_path, old, new) == expected


def test_a_later_format_is_refused(tmp_path: Path) -> None:
    assert status(tmp_path, runs(1), runs(1), version="2") == 2
