"""Discrete operators on boxes of nodes, from which systems.py makes its matrices."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay

Matrix = Any
Array = Any
Shape = Sequence[int]
Flow = Callable[[Array], Sequence[Array]]


def random() -> Any:
    return np.random.default_rng(1)


def kron(factors: Sequence[Matrix]) -> Matrix:
    return reduce(lambda a, b: sp.kron(a, b, format="csr"), factors)


def along(shape: Shape, axis: int, line: Matrix) -> Matrix:
    return kron([line if a == axis else sp.identity(n) for a, n in enumerate(shape)])


def difference(nodes: int, walls: bool = True) -> Matrix:
    """From nodes to the edges between them; with `walls`, also to those that lead to a zero outside."""
    whole = sp.diags([1.0, -1.0], [0, -1], shape=(nodes + 1, nodes), format="csr")
    return whole if walls else whole[1:-1]


def gradients(shape: Shape, walls: bool = True) -> list[Matrix]:
    return [along(shape, axis, difference(n, walls)) for axis, n in enumerate(shape)]


def diffusion(shape: Shape, coefficient: Array = 1.0, weights: Sequence[float] = (1, 1, 1), walls: bool = True) -> Matrix:
    """Finite volumes, with the harmonic mean of the coefficient on each face."""
    resistance = 1 / np.broadcast_to(coefficient, shape).ravel()
    return sum(
        weight * G.T @ sp.diags(2 / (abs(G) @ resistance)) @ G for weight, G in zip(weights, gradients(shape, walls))
    )


def laplacian(shape: Shape) -> Matrix:
    return sum(G.T @ G for G in gradients(shape))


def gaussian_field(shape: Shape, length: float) -> Array:
    field = gaussian_filter(random().normal(size=shape), length)
    return field / field.std()


def positions(shape: Shape) -> Array:
    return np.array([(index.ravel() + 0.5) / n for index, n in zip(np.indices(shape), shape)])


def vortex(x: Array) -> Sequence[Array]:
    s, c = np.sin(np.pi * x), np.cos(np.pi * x)
    return [s[0] * c[1], -c[0] * s[1], 0.3 * s[0] * s[1]][: len(x)]


def oblique(x: Array) -> Sequence[Array]:
    return [np.full(x.shape[1], speed) for speed in (-0.8, 0.5, 0.3)[: len(x)]]


def convection(shape: Shape, flow: Flow, upwind: bool) -> Matrix:
    total = 0
    for axis, speed in enumerate(flow(positions(shape))):
        n = shape[axis]
        total += sp.diags(speed) @ along(shape, axis, sp.diags([-0.5, 0.5], [-1, 1], shape=(n, n)))
        if upwind:
            total += sp.diags(abs(speed) / 2) @ along(shape, axis, laplacian([n]))
    return total


def curl(shape: Shape) -> Matrix:
    """From the edges to the faces of Yee's grid, in a conducting box of this many inner nodes."""
    rows = []
    for b, a in combinations(range(len(shape)), 2):
        row: list[Matrix] = [None] * len(shape)
        for field, axis, sign in (a, b, 1), (b, a, -1):
            row[field] = sign * along([n + (k == field) for k, n in enumerate(shape)], axis, difference(shape[axis]))
        rows.append(row)
    return sp.bmat(rows, format="csr")


def assemble(unknowns: Array, element_matrices: Array) -> Matrix:
    width = unknowns.shape[1]
    values = np.broadcast_to(element_matrices, (len(unknowns), width, width))
    return sp.csr_matrix((values.ravel(), (np.repeat(unknowns, width), np.tile(unknowns, width).ravel())))


def simplex_laplacian(nodes: int, dimension: int, roughness: float) -> Matrix:
    """Linear elements on the Delaunay mesh of a jittered lattice, numbered at random and held at one side."""
    shape = [round(nodes ** (1 / dimension))] * dimension
    lattice = np.indices(shape).reshape(dimension, -1).T
    points = random().permutation(lattice + random().uniform(-0.3, 0.3, lattice.shape))
    cells = Delaunay(points).simplices
    corners = np.concatenate([np.ones((*cells.shape, 1)), points[cells]], axis=2)
    volumes = abs(np.linalg.det(corners))
    sound = (volumes > 0.05) & (np.ptp(points[cells], axis=1).max(axis=1) < 2)
    slopes = np.linalg.inv(corners[sound])[:, 1:]
    weights = volumes[sound] * roughness ** random().random(sound.sum())
    A = assemble(cells[sound], np.einsum("e,eki,ekj->eij", weights, slopes, slopes))
    return A + sp.diags(1.0 * ((points[: A.shape[0], 0] < 0.5) | (A.diagonal() == 0)))


def elasticity(shape: Shape, poisson: float) -> Matrix:
    """Multilinear elements, held at one end."""
    dimension = len(shape)
    corners = np.array(list(product((0, 1), repeat=dimension)))
    element = 0.0
    for point in 0.5 + (corners - 0.5) / 3**0.5:
        hats = np.where(corners, point, 1 - point)
        slopes = (2 * corners - 1) * hats.prod(axis=1, keepdims=True) / hats
        outer = np.einsum("ai,bj->aibj", slopes, slopes)
        element += 2 * poisson / (1 - 2 * poisson) * outer + outer.transpose(0, 3, 2, 1)
        element += np.einsum("ak,bk,ij->aibj", slopes, slopes, np.eye(dimension))
    cells = np.indices([n - 1 for n in shape]).reshape(dimension, -1, 1)
    nodes = np.ravel_multi_index(tuple(cells + corners.T[:, None]), shape)
    unknowns = (dimension * nodes[..., None] + np.arange(dimension)).reshape(len(nodes), -1)
    held = dimension * int(np.prod(shape[1:]))
    return assemble(unknowns, np.reshape(element, (unknowns.shape[1], -1)))[held:, held:]


def edges_to_matrix(nodes: int, tails: Array, heads: Array) -> Matrix:
    return sp.csr_matrix((1.0 * (tails != heads), (tails, heads)), (nodes, nodes))


def links_with_hubs(nodes: int, degree: int, power: float) -> Matrix:
    """Each node links to earlier ones, and the more often to the first the higher the power is."""
    tails = np.tile(np.arange(1, nodes), degree)
    return edges_to_matrix(nodes, tails, (tails * random().random(tails.size) ** power).astype(int))


def graph_laplacian(links: Matrix) -> Matrix:
    both = links + links.T
    return sp.diags(both @ np.ones(both.shape[0])) - both


def saddle_point(A: Matrix, B: Matrix) -> Matrix:
    return sp.bmat([[A, B.T], [B, None]])


def shifted(A: Matrix, shift: Array) -> Matrix:
    return A + sp.diags(np.broadcast_to(shift, A.shape[0]))
