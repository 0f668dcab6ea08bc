"""Matrices on uniform grids, with zero boundary values."""

import numpy as np
from scipy.sparse import diags_array, eye_array, kron

from .arrays import Floats, Sparse, csr_array


def laplacian(side: int, dimension: int) -> Sparse:
    line = _tridiagonal(side, -1, 2, -1)
    matrix = line
    for axes in range(1, dimension):
        matrix = _kron(_identity(side), matrix) + _kron(line, _identity(side**axes))
    return matrix


def bilinear_diffusion(side: int, tensor: Floats) -> Sparse:
    """-div(tensor grad u) with bilinear elements."""
    stiffness = _tridiagonal(side, -1, 2, -1)
    mass = _tridiagonal(side, 1 / 6, 4 / 6, 1 / 6)
    slope = _tridiagonal(side, -1 / 2, 0, 1 / 2)
    return (
        _kron(mass, stiffness) * float(tensor[0, 0])
        + _kron(stiffness, mass) * float(tensor[1, 1])
        - _kron(slope, slope) * float(2 * tensor[0, 1])
    )


def upwind_vortex(side: int, viscosity: float) -> Sparse:
    """-viscosity laplace u + v . grad u on the unit square, times h^2, for a circulating v."""
    h = 1 / (side + 1)
    ticks = np.pi * h * np.arange(1, side + 1)
    along_x = np.outer(np.cos(ticks), np.sin(ticks)).ravel()
    along_y = -np.outer(np.sin(ticks), np.cos(ticks)).ravel()
    identity = _identity(side)
    matrix = laplacian(side, 2) * viscosity
    for sign, upwind in (1, _tridiagonal(side, -1, 1, 0)), (-1, _tridiagonal(side, 0, 1, -1)):
        matrix += diags_array(h * np.maximum(sign * along_x, 0)) @ _kron(identity, upwind)
        matrix += diags_array(h * np.maximum(sign * along_y, 0)) @ _kron(upwind, identity)
    return matrix


def _tridiagonal(side: int, below: float, on: float, above: float) -> Sparse:
    bands = np.array([below, on, above], dtype=np.float64)
    return csr_array(diags_array(bands, offsets=[-1, 0, 1], shape=(side, side)))


def _identity(side: int) -> Sparse:
    return csr_array(eye_array(side))


def _kron(slow: Sparse, fast: Sparse) -> Sparse:
    return csr_array(kron(slow, fast, format="csr"))
