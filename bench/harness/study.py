"""The study file."""

import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scipy.io import mminfo

from .errors import InputError
from .launch import LAUNCHERS
from .problems import FAMILIES, GRIDS, GeneratedMatrix, Grid, MatrixFile, Size, Source
from .table import AMOUNT, COUNT, FLAG, LINE, TABLE, TEXT, Kind, Table, one_of

KINDS = ("strong", "weak", "size", "thread")
PEERS = ("hypre", "petsc")
DEFAULT_METHOD = "default"

# sbatch has quoting rules of its own, which differ from the shell's on backslashes.
_SBATCH_OPTION = Kind[str](
    'an option of sbatch such as "--time=30", on one line and without backslashes',
    lambda value: LINE.accepts(value) and value.startswith("--") and "\\" not in value,
)
_SIDES = Kind[int | list[int]](
    "a number of points per side, or a list of 1 to 3 such numbers",
    lambda value: (
        COUNT.accepts(value)
        or (isinstance(value, list) and 1 <= len(value) <= 3 and all(map(COUNT.accepts, value)))
    ),
)
_METHOD = Kind[str | dict[str, Any]](
    "a name, or a table with 'name' and 'options'",
    lambda value: LINE.accepts(value) or TABLE.accepts(value),
)


@dataclass(frozen=True)
class Method:
    name: str
    options: list[str]


@dataclass(frozen=True)
class Problem:
    name: str
    source: Source
    sizes: list[Size]  # rising
    methods: list[Method]


@dataclass(frozen=True)
class Network:
    """What a projection assumes, and how far it goes."""

    ranks: int
    latency: float
    bandwidth: float


@dataclass(frozen=True)
class Study:
    name: str
    kinds: list[str]
    ranks: list[int]  # rising
    threads: list[int]  # rising
    peers: list[str]
    repeats: int
    timeout: float
    problems: list[Problem]
    kernels: list[str]
    kernel_dimension: int
    launcher: str | None
    launcher_options: list[str]
    oversubscribe: bool
    slurm_options: list[str]
    slurm_setup: list[str]
    network: Network | None


def read_study(path: Path) -> Study:
    try:
        top = Table(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not in UTF-8, which TOML requires: {error}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    top.allow(
        *("name", "kinds", "ranks", "threads", "peers", "repeats", "timeout"),
        *("problem", "kernels", "launch", "slurm", "projection"),
    )
    problems = [
        _problem(Table(values, f"{path}, [[problem]] {number}"), path.parent)
        for number, values in enumerate(top.many("problem", TABLE, []), 1)
    ]
    _require_distinct(top, "problems", [problem.name for problem in problems])
    kernels = top.table("kernels", "names", "dimension")
    if not problems and "kernels" not in top:
        raise top.error("there is nothing to run; add a [[problem]] or [kernels]")
    launch = top.table("launch", "with", "options", "oversubscribe")
    slurm = top.table("slurm", "options", "setup")
    return Study(
        name=top.one("name", LINE, path.stem),
        kinds=top.many("kinds", one_of(KINDS), ["strong"]),
        ranks=sorted(set(top.many("ranks", COUNT, [1]))),
        threads=sorted(set(top.many("threads", COUNT, [1]))),
        peers=top.many("peers", one_of(PEERS), []),
        repeats=top.one("repeats", COUNT, 3),
        timeout=top.one("timeout", AMOUNT, 600),
        problems=problems,
        kernels=kernels.many("names", LINE) if "kernels" in top else [],
        kernel_dimension=kernels.one("dimension", one_of((2, 3)), 3),
        launcher=launch.one("with", one_of(LAUNCHERS)) if "with" in launch else None,
        launcher_options=launch.many("options", TEXT, []),
        oversubscribe=launch.one("oversubscribe", FLAG, False),
        slurm_options=slurm.many("options", _SBATCH_OPTION, []),
        slurm_setup=slurm.many("setup", TEXT, []),
        network=_network(top) if "projection" in top else None,
    )


def _network(top: Table) -> Network:
    table = top.table("projection", "ranks", "latency", "bandwidth")
    ranks = Kind[int]("a whole number from 2 to 1000000", lambda n: type(n) is int and 1 < n <= 1e6)
    return Network(
        table.one("ranks", ranks, 100_000),
        table.one("latency", AMOUNT),
        table.one("bandwidth", AMOUNT),
    )


def _problem(table: Table, folder: Path) -> Problem:
    source: Source
    if "grid" in table:
        table.allow("grid", "name", "dimension", "sizes", "methods")
        source = Grid(table.one("grid", one_of(GRIDS)))
        sizes = _grid_sizes(table)
        name = f"{source.name}-{len(sizes[0])}d"
    elif "matrix" in table:
        table.allow("matrix", "name", "sizes", "methods")
        name = table.one("matrix", one_of(FAMILIES))
        source = GeneratedMatrix(name)
        rows = Kind[int]("a number of rows from 100 up", lambda n: COUNT.accepts(n) and n >= 100)
        sizes = [(count,) for count in table.many("sizes", rows)]
    elif "file" in table:
        table.allow("file", "name", "symmetric", "methods")
        source = _matrix_file(table, folder)
        sizes = [()]
        name = source.path.name.split(".")[0]
    else:
        raise table.error(
            f"it needs 'grid' ({', '.join(GRIDS)}), 'matrix' ({', '.join(FAMILIES)}) or 'file'"
        )
    methods = [
        _method(table, value, source) for value in table.many("methods", _METHOD, [DEFAULT_METHOD])
    ]
    _require_distinct(table, "methods", [method.name for method in methods])
    return Problem(
        table.one("name", LINE, name), source, sorted(set(sizes), key=math.prod), methods
    )


def _grid_sizes(table: Table) -> list[Size]:
    given = table.many("sizes", _SIDES)
    usual = len(given[0]) if isinstance(given[0], list) else None
    dimension = table.one("dimension", one_of((1, 2, 3)), usual)
    sizes = [tuple(size) if isinstance(size, list) else (size,) * dimension for size in given]
    for size in sizes:
        if len(size) != dimension:
            raise table.error(f"'sizes' holds {list(size)}, but the dimension is {dimension}")
    return sizes


def _matrix_file(table: Table, folder: Path) -> MatrixFile:
    path = (folder / table.one("file", TEXT)).absolute()
    try:
        symmetry = mminfo(path)[5]
    except (OSError, EOFError, ValueError) as error:
        raise table.error(f"'file' must be a Matrix Market file, but {path}: {error}") from error
    return MatrixFile(path, table.one("symmetric", FLAG, symmetry == "symmetric"))


def _method(problem: Table, value: str | dict[str, Any], source: Source) -> Method:
    if isinstance(value, str):
        return Method(value, [] if value == DEFAULT_METHOD else [f"{source.method_option}={value}"])
    table = Table(value, f"{problem.where}, methods")
    table.allow("name", "options")
    return Method(table.one("name", LINE), table.many("options", TEXT))


def _require_distinct(table: Table, what: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise table.error(f"two {what} are called {name!r}; give each its own 'name'")
