"""Writes the benchmark systems that are missing, and describes those asked for in JSON.

They are kept in TERRACE_BENCH_SYSTEMS. If TERRACE_TEST_DATA is set, the matrices of over 10,000
rows in its folder "matrices" are offered too; they must be symmetric.
"""

import argparse
import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import files
from .families import FULL_ROWS, triangles


def main() -> None:
    parser = argparse.ArgumentParser(prog="systems", description=__doc__)
    parser.add_argument("names", nargs="*", help="by default all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    arguments = parser.parse_args()
    if "TERRACE_BENCH_SYSTEMS" not in os.environ:
        parser.error("TERRACE_BENCH_SYSTEMS must name a folder for the files")

    catalogue = _catalogue(Path(os.environ["TERRACE_BENCH_SYSTEMS"]), arguments.scale)
    names = arguments.names or list(catalogue)
    for name in names:
        if name not in catalogue:
            parser.error(f"unknown system '{name}'; choose from: {' '.join(catalogue)}")
    print(json.dumps([{"name": name} | catalogue[name]() for name in names]))


def _catalogue(cache: Path, scale: float) -> dict[str, Callable[[], files.Description]]:
    catalogue: dict[str, Callable[[], files.Description]] = {}
    if data := os.environ.get("TERRACE_TEST_DATA"):
        for path in sorted(Path(data, "matrices").glob("*.mtx*")):
            if files.count_rows(path) > 10_000:
                catalogue[path.name.split(".")[0]] = partial(files.describe_symmetric, path)
    for family, rows in FULL_ROWS.items():
        catalogue[family.__name__] = partial(files.stored, cache, family, round(scale * rows))
    catalogue["reading"] = lambda: files.with_gzipped(catalogue[triangles.__name__]())
    return catalogue


if __name__ == "__main__":
    main()
