"""The problems that a study can name, and the arguments that pose them to Terrace and the peers."""

import math
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeAlias

from systems import files as systems
from systems.families import FULL_ROWS

from .launch import output_of

# The sides of a grid, or the rows of a matrix.
Size: TypeAlias = tuple[int, ...]

FAMILIES = {family.__name__: family for family in FULL_ROWS}


@dataclass(frozen=True)
class Peer:
    name: str
    program: str
    dimensions: tuple[int, ...] = ()


_HYPRE = Peer("hypre", "peer_hypre", (2, 3))
_PETSC = Peer("petsc", "peer_petsc", (2,))
_DIFFUSIONS = ("smooth", "jumps", "islands", "anisotropic")

GRIDS: dict[str, tuple[tuple[str, str], Peer | None]] = {
    "poisson": (("solve", "poisson"), _HYPRE),
    **{f"diffusion-{name}": (("solve", "diffusion"), _HYPRE) for name in _DIFFUSIONS},
    **{
        name: (("minimize", name), _PETSC) for name in ("semilinear", "obstacle", "minimal-surface")
    },
    **{
        name: (("minimize", name), None)
        for name in ("p-laplacian", "ginzburg-landau", "elasticity")
    },
}


@dataclass(frozen=True)
class Folders:
    programs: Path
    # Generated inputs, which outlast a study.
    inputs: Path


@dataclass(frozen=True)
class Instance:
    """A problem at one size, with its files in place."""

    label: str
    unknowns: int
    arguments: list[str]
    peer: Peer | None
    peer_arguments: list[str]
    inputs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Grid:
    name: str

    @property
    def method_option(self) -> str:
        return "--method" if GRIDS[self.name][0][0] == "minimize" else "--cycle"

    @staticmethod
    def grown(size: Size, factor: float) -> Size:
        """The same shape with about `factor` times the points.

        The cells of a side keep their factors of two, up to a 16th of them, as PETSc's levels need.
        """

        def side(points: int) -> int:
            cells = (points + 1) * math.pow(factor, 1 / len(size))
            grain = math.gcd(points + 1, 1 << max(0, int(math.log2(cells)) - 4))
            return round(cells / grain) * grain - 1

        return tuple(map(side, size))

    def instance(self, size: Size, folders: Folders) -> Instance:
        command, peer = GRIDS[self.name]
        sides = ",".join(map(str, size))
        inputs = self._coefficients(sides, folders) if "diffusion" in command else []
        return Instance(
            "x".join(map(str, size)),
            math.prod(size),
            [*command, f"--dim={len(size)}", f"--n={sides}"]
            + [f"--coefficient={path}" for path in inputs],
            peer if peer and len(size) in peer.dimensions else None,
            [self.name, f"--n={sides}"],
            inputs,
        )

    def _coefficients(self, sides: str, folders: Folders) -> list[str]:
        folder = folders.inputs / f"{self.name}-{sides}"
        if not folder.exists():
            folders.inputs.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folders.inputs) as scratch:
                whole = Path(scratch, "coefficients")
                whole.mkdir()
                program = folders.programs / "study_coefficients"
                output_of([str(program), self.name, sides, str(whole)])
                whole.rename(folder)
        return sorted(map(str, folder.glob("*.npy")))


@dataclass(frozen=True)
class GeneratedMatrix:
    family: str
    method_option: ClassVar[str] = "--coarsening"

    @staticmethod
    def grown(size: Size, factor: float) -> Size:
        return (round(size[0] * factor),)

    def instance(self, size: Size, folders: Folders) -> Instance:
        return _matrix_instance(systems.stored(folders.inputs, FAMILIES[self.family], size[0]))


@dataclass(frozen=True)
class MatrixFile:
    path: Path
    symmetric: bool
    method_option: ClassVar[str] = "--coarsening"

    def instance(self, size: Size, folders: Folders) -> Instance:
        description = systems.describe_symmetric(self.path) | {"symmetric": self.symmetric}
        return _matrix_instance(description)


Source: TypeAlias = Grid | GeneratedMatrix | MatrixFile


def _matrix_instance(system: systems.Description) -> Instance:
    """Both sides get the matrix alone, but for the mesh that an H(curl) system needs."""
    mesh = ("gradient", "coordinates") if "gradient" in system else ()
    arguments = [str(system["matrix"]), *(f"--{name}={system[name]}" for name in mesh)]
    return Instance(
        str(system["rows"]),
        int(system["rows"]),
        ["solve", "matrix", *arguments],
        Peer("hypre", "peer_hypre_matrix"),
        arguments + ([] if system["symmetric"] else ["--nonsymmetric"]),
        [str(system[name]) for name in ("matrix", *mesh)],
    )
