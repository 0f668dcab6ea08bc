"""Finite-element matrices on simplices, before any boundary condition."""

from itertools import combinations

import numpy as np
from scipy.sparse import bsr_array, coo_array

from .arrays import Floats, Indices, Sparse, csr_array
from .meshes import Mesh


def diffusion(mesh: Mesh, coefficient: Floats | float = 1, tensor: Floats | None = None) -> Sparse:
    """-div(coefficient tensor grad u) with linear elements, and a coefficient for each cell."""
    volumes, gradients = mesh.volumes_and_gradients()
    fluxes = gradients if tensor is None else gradients @ tensor
    return _assemble(mesh.cells, _products(fluxes, gradients, volumes * coefficient))


def elasticity(mesh: Mesh, poisson_ratio: float) -> Sparse:
    """Plane strain in two dimensions. The unknowns of a node are next to each other."""
    shear = 1 / (2 * (1 + poisson_ratio))
    lame = 2 * shear * poisson_ratio / (1 - 2 * poisson_ratio)
    volumes, gradients = mesh.volumes_and_gradients()
    axes = range(mesh.dimension)
    along = [gradients[:, :, axis, None] for axis in axes]
    parts = [_assemble(mesh.cells, _products(u, v, volumes)) for u in along for v in along]
    # Assembly keeps zeros, so the parts have one pattern.
    pairs = np.stack([part.data for part in parts], axis=1).reshape(-1, len(axes), len(axes))
    traces = np.trace(pairs, axis1=1, axis2=2)[:, None, None] * np.eye(len(axes))
    blocks = lame * pairs + shear * (pairs.transpose(0, 2, 1) + traces)
    return csr_array(bsr_array((blocks, parts[0].indices, parts[0].indptr)))


def rigid_body_modes(points: Floats) -> Floats:
    """Translations and then rotations, as columns."""
    nodes, dimension = points.shape
    modes = [np.tile(axis, nodes) for axis in np.eye(dimension)]
    for first, second in combinations(range(dimension), 2):
        rotation = np.zeros_like(points)
        rotation[:, first] = -points[:, second]
        rotation[:, second] = points[:, first]
        modes.append(rotation.ravel())
    return np.stack(modes, axis=1)


def curl_curl(mesh: Mesh, beta: float) -> tuple[Sparse, Indices]:
    """curl curl u + beta u with lowest-order Nedelec elements, and the two nodes of each edge."""
    tail, head = np.array(list(combinations(range(4), 2))).T
    nodes = len(mesh.points)
    keys = mesh.cells[:, tail].astype(np.int64) * nodes + mesh.cells[:, head]
    edges, cell_edges = np.unique(keys, return_inverse=True)

    # The function of an edge is l_tail grad l_head - l_head grad l_tail, for barycentric l.
    volumes, gradients = mesh.volumes_and_gradients()
    curls = 2 * np.cross(gradients[:, tail], gradients[:, head])
    local = _products(curls, curls, volumes)
    stiffness = _products(gradients, gradients, beta * volumes)
    mass = (1 + np.eye(4)) / 20
    terms = [(1, tail, head), (-1, head, tail)]
    for row_sign, row_value, row_slope in terms:
        for sign, value, slope in terms:
            weights = row_sign * sign * mass[np.ix_(row_value, value)]
            local += weights * stiffness[:, row_slope[:, None], slope]
    matrix = _assemble(cell_edges.reshape(keys.shape).astype(np.int32), local)
    return matrix, np.stack(np.divmod(edges, nodes), axis=1).astype(np.int32)


def discrete_gradient(edges: Indices) -> Sparse:
    signs = np.tile([-1.0, 1.0], len(edges))
    return csr_array((signs, edges.ravel(), np.arange(0, edges.size + 1, 2)))


def _products(left: Floats, right: Floats, weights: Floats) -> Floats:
    """In each cell, the weighted dot product of every left vector with every right one."""
    return (left * weights[:, None, None]) @ right.transpose(0, 2, 1)


def _assemble(unknowns: Indices, local: Floats) -> Sparse:
    width = unknowns.shape[1]
    rows = np.repeat(unknowns, width, axis=1).ravel()
    columns = np.tile(unknowns, width).ravel()
    return coo_array((local.ravel(), (rows, columns))).tocsr()
