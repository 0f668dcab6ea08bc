"""Systems as Matrix Market files, each with a description for the benchmark."""

import gzip
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Final, TypeAlias

from scipy.io import mminfo, mmwrite

from .families import System

Description: TypeAlias = dict[str, str | int | bool]


def count_rows(path: Path) -> int:
    return int(mminfo(path)[0])


def describe_symmetric(matrix: Path) -> Description:
    return {"matrix": str(matrix), "rows": count_rows(matrix), "symmetric": True, "block-size": 1}


def stored(cache: Path, family: Callable[[int], System], rows: int) -> Description:
    """Generates the system unless the cache has it. Each file is listed under its stem."""
    folder = cache / f"{family.__name__}-{rows}"
    if not folder.exists():
        print(f"generating {folder}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a system.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _write(family(rows), Path(scratch, "system")).rename(folder)

    description = describe_symmetric(folder / "matrix.mtx")
    description |= {path.stem: str(path) for path in folder.glob("*.mtx")}
    description["symmetric"] = mminfo(folder / "matrix.mtx")[5] == "symmetric"
    if "near-null-space" in description:
        description["block-size"] = int(mminfo(folder / "coordinates.mtx")[1])
    return description


def with_gzipped(description: Description) -> Description:
    plain = Path(str(description["matrix"]))
    gzipped = plain.with_suffix(".mtx.gz")
    if not gzipped.exists():
        scratch = plain.with_suffix(".partial")
        with plain.open("rb") as source, gzip.open(scratch, "wb", compresslevel=6) as target:
            shutil.copyfileobj(source, target)
        scratch.rename(gzipped)
    return description | {"gzipped": str(gzipped)}


def _write(system: System, folder: Path) -> Path:
    folder.mkdir()
    symmetry: Final = "symmetric" if system.symmetric else "general"
    mmwrite(folder / "matrix.mtx", system.matrix.sorted_indices(), symmetry=symmetry)
    for name, companion in (
        ("near-null-space", system.near_null_space),
        ("coordinates", system.coordinates),
        ("gradient", system.gradient),
    ):
        if companion is not None:
            mmwrite(folder / f"{name}.mtx", companion, symmetry="general")
    return folder
