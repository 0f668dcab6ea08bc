"""The systems. Each function takes the approximate number of rows.

The right-hand side is all ones. Coefficients and boundary conditions keep |A||x| small enough
for a relative residual of 1e-8 in double: stiff regions that float in a soft one would not.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array
from scipy.spatial import KDTree

from . import elements, grids, meshes
from .arrays import Floats, Mask, Sparse, csr_array
from .meshes import Mesh


@dataclass(frozen=True)
class System:
    matrix: Sparse
    symmetric: bool = True
    near_null_space: Floats | None = None
    coordinates: Floats | None = None
    gradient: "Sparse | None" = None


def laplace_2d(rows: int) -> System:
    return System(grids.laplacian(round(math.sqrt(rows)), 2))


def laplace_3d(rows: int) -> System:
    return System(grids.laplacian(round(math.cbrt(rows)), 3))


def triangles(rows: int) -> System:
    return _diffusion(meshes.jittered_triangles(rows))


def random_triangles(rows: int) -> System:
    return _diffusion(meshes.random_triangles(rows))


def shuffled_triangles(rows: int) -> System:
    """The triangles, with their nodes numbered at random."""
    matrix = triangles(rows).matrix
    order = np.random.default_rng(3).permutation(matrix.shape[0])
    return System(matrix[order][:, order])


def tetrahedra(rows: int) -> System:
    return _diffusion(meshes.jittered_tetrahedra(rows))


def jumps_2d(rows: int) -> System:
    """300 discs with coefficients from 1e-5 to 10, in a background of 1."""
    mesh = meshes.jittered_triangles(rows)
    random = np.random.default_rng(4)
    distance, disc = KDTree(random.random((300, 2))).query(mesh.centroids())
    coefficients = 10 ** random.uniform(-5, 1, 300)
    return _diffusion(mesh, np.where(distance < 0.02, coefficients[disc], 1))


def jumps_3d(rows: int) -> System:
    """10 x 10 x 10 blocks with coefficients from 1 to 1e6."""
    mesh = meshes.jittered_tetrahedra(rows)
    coefficients = 10 ** np.random.default_rng(5).uniform(0, 6, (10, 10, 10))
    x, y, z = (10 * mesh.centroids()).astype(int).T
    return _diffusion(mesh, coefficients[x, y, z])


def anisotropy_grid(rows: int) -> System:
    return System(grids.bilinear_diffusion(round(math.sqrt(rows)), _rotated(1e-3)))


def anisotropy_triangles(rows: int) -> System:
    return _diffusion(meshes.jittered_triangles(rows), tensor=_rotated(1e-2))


def elasticity_2d(rows: int) -> System:
    """A square held at two opposite sides."""
    mesh = meshes.jittered_triangles(rows // 2)
    return _elasticity(mesh, ~meshes.on_faces(mesh.points)[:, 0])


def elasticity_3d(rows: int) -> System:
    """A cube held at one face."""
    mesh = meshes.jittered_tetrahedra(rows // 3)
    return _elasticity(mesh, mesh.points[:, 0] > 0)


def convection(rows: int) -> System:
    return System(grids.upwind_vortex(round(math.sqrt(rows)), 1e-3), symmetric=False)


def curl(rows: int) -> System:
    """Edges in the boundary keep only their diagonal, as finite-element codes leave them."""
    mesh = meshes.jittered_tetrahedra(rows // 7)
    matrix, edges = elements.curl_curl(mesh, beta=1)
    tails, heads = mesh.points[edges.T]
    fixed = (meshes.on_faces(tails) & (tails == heads)).any(axis=1)
    keep = diags_array(np.where(fixed, 0.0, 1.0))
    matrix = csr_array(keep @ matrix @ keep + diags_array(fixed * matrix.diagonal()))
    return System(matrix, coordinates=mesh.points, gradient=elements.discrete_gradient(edges))


FULL_ROWS: dict[Callable[[int], System], int] = {
    laplace_2d: 4_000_000,
    laplace_3d: 2_000_000,
    triangles: 1_050_000,
    random_triangles: 1_050_000,
    shuffled_triangles: 1_050_000,
    tetrahedra: 550_000,
    jumps_2d: 1_050_000,
    jumps_3d: 550_000,
    anisotropy_grid: 1_000_000,
    anisotropy_triangles: 1_050_000,
    elasticity_2d: 600_000,
    elasticity_3d: 530_000,
    convection: 1_000_000,
    curl: 520_000,
}


def _rotated(epsilon: float) -> Floats:
    """Conducts 1 at 30 degrees to the first axis, and epsilon across."""
    direction = np.array([math.cos(math.pi / 6), math.sin(math.pi / 6)])
    return np.asarray(epsilon * np.eye(2) + (1 - epsilon) * np.outer(direction, direction))


def _diffusion(mesh: Mesh, coefficient: Floats | float = 1, tensor: Floats | None = None) -> System:
    free = np.flatnonzero(~meshes.on_faces(mesh.points).any(axis=1))
    return System(elements.diffusion(mesh, coefficient, tensor)[free][:, free])


def _elasticity(mesh: Mesh, free_nodes: Mask) -> System:
    free = np.flatnonzero(np.repeat(free_nodes, mesh.dimension))
    points = mesh.points[free_nodes]
    matrix = elements.elasticity(mesh, poisson_ratio=0.3)[free][:, free]
    return System(matrix, near_null_space=elements.rigid_body_modes(points), coordinates=points)
