"""Delaunay meshes of the unit square and cube."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import Delaunay

from .arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Mesh:
    """Simplices, each with its nodes in increasing order."""

    points: Floats
    cells: Indices

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    def centroids(self) -> Floats:
        return np.asarray(self.points[self.cells].mean(axis=1))

    def volumes_and_gradients(self) -> tuple[Floats, Floats]:
        """The gradients are those of the barycentric coordinates, indexed by cell, node, axis."""
        sides = _sides(self.points, self.cells)
        volumes = np.abs(np.linalg.det(sides)) / math.factorial(self.dimension)
        others = np.linalg.inv(sides).transpose(0, 2, 1)
        return volumes, np.concatenate([-others.sum(axis=1, keepdims=True), others], axis=1)


def on_faces(points: Floats) -> Mask:
    """For each point and axis, whether the point is on a face normal to the axis."""
    return np.asarray((points == 0) | (points == 1))


@cache
def jittered_triangles(nodes: int) -> Mesh:
    side = round(math.sqrt(nodes))
    return _triangulate(_jittered(_lattice(np.linspace(0, 1, side), 2), 0.35 / side))


def random_triangles(nodes: int) -> Mesh:
    lattice = _lattice(np.linspace(0, 1, round(math.sqrt(nodes))), 2)
    boundary = lattice[on_faces(lattice).any(axis=1)]
    interior = np.random.default_rng(1).random((len(lattice) - len(boundary), 2))
    return _triangulate(np.concatenate([boundary, interior]))


@cache
def jittered_tetrahedra(nodes: int) -> Mesh:
    """The lattice is body-centred: a cubic one gives the slivers that mesh tools remove."""
    side = round((nodes / 2) ** (1 / 3) + 0.5)
    corners = np.linspace(0, 1, side)
    centres = (corners[1:] + corners[:-1]) / 2
    lattice = np.concatenate([_lattice(corners, 3), _lattice(centres, 3)])
    return _triangulate(_jittered(lattice, 0.2 / side))


def _lattice(ticks: Floats, dimension: int) -> Floats:
    return np.stack(np.meshgrid(*[ticks] * dimension), axis=-1).reshape(-1, dimension)


def _jittered(points: Floats, reach: float) -> Floats:
    """Points on a face move only within it."""
    moves = np.random.default_rng(2).uniform(-reach, reach, points.shape)
    return points + np.where(on_faces(points), 0, moves)


def _in_morton_order(points: Floats) -> Floats:
    bits = 16
    dimension = points.shape[1]
    digits = (points * (2**bits - 1)).astype(np.int64)
    keys = np.zeros(len(points), dtype=np.int64)
    for bit in range(bits):
        for axis in range(dimension):
            keys |= ((digits[:, axis] >> bit) & 1) << (bit * dimension + axis)
    return points[np.argsort(keys, kind="stable")]


def _sides(points: Floats, cells: Indices) -> Floats:
    return points[cells[:, 1:]] - points[cells[:, :1]]


def _triangulate(points: Floats) -> Mesh:
    points = _in_morton_order(points)
    cells = np.sort(Delaunay(points).simplices, axis=1).astype(np.int32)
    cells = cells[np.argsort(cells[:, 0], kind="stable")]
    # Qhull may leave flat cells in the faces of the box.
    sizes = np.abs(np.linalg.det(_sides(points, cells)))
    return Mesh(points, cells[sizes > 1e-10 * sizes.mean()])
