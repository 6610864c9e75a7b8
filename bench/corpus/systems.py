"""The corpus on which -pc_type auto is judged: four systems from each field."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import operators as op
import scipy.sparse as sp
from operators import (
    Flow,
    Matrix,
    Shape,
    diffusion,
    laplacian,
    oblique,
    shifted,
    vortex,
)
from scipy.spatial import KDTree


def transport(shape: Shape, peclet: float, flow: Flow, upwind: bool) -> Matrix:
    return laplacian(shape) + peclet * op.convection(shape, flow, upwind)


def aquifer(shape: Shape, length: float, spread: float) -> Matrix:
    return diffusion(shape, np.exp(spread * op.gaussian_field(shape, length)))


def composite(shape: Shape, length: float, contrast: float) -> Matrix:
    return diffusion(shape, np.where(op.gaussian_field(shape, length) > 0.8, contrast, 1))


def staggered_flow(shape: Shape, peclet: float) -> Matrix:
    """Stokes or Oseen flow, with one pressure fixed."""
    faces = [[n - (a == axis) for a, n in enumerate(shape)] for axis in range(len(shape))]
    velocity = sp.block_diag([transport(face, peclet, vortex, True) for face in faces])
    return op.saddle_point(velocity, sp.vstack(op.gradients(shape, walls=False)).T.tocsr()[1:])


def mixed_darcy(shape: Shape) -> Matrix:
    gradient = sp.vstack(op.gradients(shape))
    return op.saddle_point(sp.diags(abs(gradient) @ np.exp(op.gaussian_field(shape, 3)).ravel()), gradient.T)


def optimal_control(shape: Shape, penalty: float) -> Matrix:
    one = sp.identity(int(np.prod(shape)))
    return op.saddle_point(sp.block_diag([one, penalty * one]), sp.hstack([laplacian(shape), -one]))


def zero_mean(shape: Shape) -> Matrix:
    A = diffusion(shape, walls=False)
    return op.saddle_point(A, sp.csr_matrix(np.full((1, A.shape[0]), 1e-2)))


def network(nodes: int, degree: int, power: float, isolated: int) -> Matrix:
    return sp.block_diag([op.graph_laplacian(op.links_with_hubs(nodes, degree, power)), sp.csr_matrix((isolated,) * 2)])


def page_rank(nodes: int, damping: float) -> Matrix:
    links = op.links_with_hubs(nodes, 5, 2)
    links = links + sp.diags(1.0 * (op.random().random(nodes) < 0.3)) @ links.T
    return shifted(-damping * links.T @ sp.diags(1 / np.maximum(links @ np.ones(nodes), 1)), 1.0)


def tandem_queues(shape: Shape, load: float) -> Matrix:
    """The balance equations of queues in series, without that of the empty state."""
    grow = [op.along(shape, axis, sp.eye(n, k=-1)) for axis, n in enumerate(shape)]
    rates = load * grow[0] + grow[-1].T + sum(b @ a.T for a, b in pairwise(grow))
    return shifted(-rates, rates.T @ np.ones(rates.shape[0])).tocsr()[1:, 1:]


def maxwell(shape: Shape, mass: float) -> Matrix:
    curl = op.curl(shape)
    return shifted(curl.T @ curl, mass)


def power_grid(shape: Shape, sources: int) -> Matrix:
    """Modified nodal analysis of a mesh of resistors with voltage sources."""
    A = diffusion(shape, 10 ** op.random().uniform(-1, 1, shape), walls=False)
    return op.saddle_point(A, sp.identity(A.shape[0], format="csr")[op.random().choice(A.shape[0], sources, False)])


def circuit(nodes: int, gain: float) -> Matrix:
    """Mostly short wires, a supply line, and controlled sources."""
    random, tails = op.random(), np.tile(np.arange(nodes), 2)
    heads = (tails + random.zipf(2.0, tails.size)) % nodes * (random.random(tails.size) > 0.02)
    links = op.edges_to_matrix(nodes, tails, heads)
    links.data *= 10 ** random.uniform(-3, 3, links.nnz)
    return shifted(op.graph_laplacian(links) + gain * shifted(-links, links @ np.ones(nodes)), 1e-4)


def label_spreading(points: int, dimension: int, labelled: float) -> Matrix:
    cloud = op.random().random((points, dimension))
    links = op.edges_to_matrix(points, np.repeat(np.arange(points), 7), KDTree(cloud).query(cloud, 7)[1].ravel())
    return shifted(op.graph_laplacian(links), 1e-4 + (op.random().random(points) < labelled))


def ridge_regression(features: int, penalty: float) -> Matrix:
    samples = np.repeat(np.arange(2 * features), 4)
    X = sp.csr_matrix((op.random().normal(size=samples.size), (samples, op.random().integers(0, features, samples.size))))
    return shifted(X.T @ X, penalty)


def reactions(shape: Shape, species: int, rate: float) -> Matrix:
    kinetics = 10 ** op.random().uniform(-2, 1, (species, species))
    kinetics = np.diag(kinetics.sum(axis=0) + 1e-3) - kinetics
    A = laplacian(shape)
    return sp.kron(A, sp.diags(np.geomspace(1, 0.01, species))) + rate * sp.kron(sp.identity(A.shape[0]), kinetics)


def anderson_model(shape: Shape, disorder: float, energy: float) -> Matrix:
    return shifted(laplacian(shape), disorder * op.random().random(int(np.prod(shape))) - energy)


def basket_option(shape: Shape, step: float) -> Matrix:
    """An implicit step of the Black-Scholes equation for correlated assets."""
    prices = [op.along(shape, a, sp.diags(np.arange(1.0, n + 1))) for a, n in enumerate(shape)]
    drifts = [S @ op.along(shape, a, sp.diags([-0.5, 0.5], [-1, 1], (n, n))) for (a, n), S in zip(enumerate(shape), prices)]
    spread = sum(S @ S @ G.T @ G for S, G in zip(prices, op.gradients(shape)))
    cross = sum(drifts[a] @ drifts[b] for a in range(len(shape)) for b in range(a))
    return shifted(step * (0.045 * spread - 0.04 * cross - 0.05 * sum(drifts)), 1.0)


def plate(shape: Shape, foundation: float) -> Matrix:
    return shifted(laplacian(shape) @ laplacian(shape), foundation)


@dataclass(frozen=True)
class System:
    name: str
    make: Callable[[], Matrix]
    block: int = 1
    may_be_singular: bool = False


# Auto's constants may be fitted to the first and third system of a field, and never to the others.
FIELDS: dict[str, list[System]] = {
    "heat": [
        System("steady-3d", lambda: laplacian([70] * 3)),
        System("steady-2d", lambda: laplacian([1000] * 2)),
        System("step-2d", lambda: shifted(laplacian([400] * 2), 0.1)),
        System("step-3d", lambda: shifted(laplacian([60] * 3), 0.3)),
    ],
    "groundwater": [
        System("lognormal-2d", lambda: aquifer([350] * 2, 2, 4)),
        System("lognormal-3d", lambda: aquifer([48] * 3, 2, 3)),
        System("layers-3d", lambda: diffusion([50] * 3, 10 ** op.random().uniform(-4, 0, 50), (1, 1, 100))),
        System("mixed-2d", lambda: mixed_darcy([120] * 2)),
    ],
    "materials": [
        System("inclusions-3d", lambda: composite([45] * 3, 1.5, 1e6)),
        System("inclusions-2d", lambda: composite([300] * 2, 3, 1e6)),
        System("fibres-2d", lambda: diffusion([300] * 2, weights=(1e-4, 1))),
        System("rod", lambda: aquifer([6000, 4, 4], 1, 2)),
    ],
    "electrostatics": [
        System("triangles", lambda: op.simplex_laplacian(100000, 2, 1)),
        System("tetrahedra", lambda: op.simplex_laplacian(50000, 3, 1)),
        System("rough-tetrahedra", lambda: op.simplex_laplacian(20000, 3, 1e3)),
        System("rough-triangles", lambda: op.simplex_laplacian(20000, 2, 1e4)),
    ],
    "pollutants": [
        System("centred-3d", lambda: transport([48] * 3, 8, oblique, False)),
        System("centred-vortex-3d", lambda: transport([40] * 3, 5, vortex, False)),
        System("slow-vortex-3d", lambda: transport([60] * 3, 0.3, vortex, True)),
        System("upwind-3d", lambda: transport([64] * 3, 30, oblique, True)),
    ],
    "oceans": [
        System("gyre", lambda: transport([300] * 2, 20, vortex, True)),
        System("slow-gyre", lambda: transport([500] * 2, 0.5, vortex, True)),
        System("centred-gyre", lambda: transport([200] * 2, 10, vortex, False)),
        System("current", lambda: transport([350] * 2, 6, oblique, False)),
    ],
    "flow": [
        System("stokes-2d", lambda: staggered_flow([130] * 2, 0)),
        System("stokes-3d", lambda: staggered_flow([17] * 3, 0)),
        System("oseen-3d", lambda: staggered_flow([20] * 3, 2)),
        System("oseen-2d", lambda: staggered_flow([100] * 2, 5)),
    ],
    "optimisation": [
        System("zero-mean-3d", lambda: zero_mean([36] * 3)),
        System("zero-mean-2d", lambda: zero_mean([250] * 2)),
        System("control-2d", lambda: optimal_control([100] * 2, 1e-2)),
        System("control-3d", lambda: optimal_control([18] * 3, 1)),
    ],
    "networks": [
        System("hubs", lambda: network(100000, 4, 2, 1), may_be_singular=True),
        System("large-hubs", lambda: network(30000, 3, 4, 100), may_be_singular=True),
        System("near-tree", lambda: shifted(network(100000, 1, 1, 0), 1e-5)),
        System("damped", lambda: shifted(network(300000, 2, 1.5, 0), 1e-2)),
    ],
    "markov": [
        System("page-rank", lambda: page_rank(200000, 0.85)),
        System("slow-page-rank", lambda: page_rank(80000, 0.999)),
        System("two-queues", lambda: tandem_queues([200] * 2, 0.9)),
        System("three-queues", lambda: tandem_queues([36] * 3, 0.8)),
    ],
    "acoustics": [
        System("room-2d", lambda: shifted(laplacian([250] * 2), -0.09)),
        System("room-3d", lambda: shifted(laplacian([32] * 3), -0.2)),
        System("low-tone-3d", lambda: shifted(laplacian([45] * 3), -0.02)),
        System("low-tone-2d", lambda: shifted(laplacian([350] * 2), -0.001)),
    ],
    "electromagnetics": [
        System("eddy-3d", lambda: maxwell([24] * 3, 1e-3)),
        System("eddy-2d", lambda: maxwell([170] * 2, 1e-4)),
        System("cavity-3d", lambda: maxwell([18] * 3, -0.15)),
        System("step-3d", lambda: maxwell([36] * 3, 0.5)),
    ],
    "solids": [
        System("steel-3d", lambda: op.elasticity([24] * 3, 0.3), 3),
        System("steel-beam", lambda: op.elasticity([100, 9, 9], 0.3), 3),
        System("rubber-2d", lambda: op.elasticity([130] * 2, 0.4999), 2),
        System("rubber-3d", lambda: op.elasticity([18] * 3, 0.4999), 3),
    ],
    "plates": [
        System("square", lambda: plate([180] * 2, 0)),
        System("strip", lambda: plate([1000, 40], 0)),
        System("on-soil", lambda: plate([300] * 2, 0.05)),
        System("on-soft-soil", lambda: plate([250] * 2, 1e-3)),
    ],
    "circuits": [
        System("power-grid", lambda: power_grid([250] * 2, 300)),
        System("stacked-grid", lambda: power_grid([120, 120, 4], 100)),
        System("amplifiers", lambda: circuit(50000, 3)),
        System("passive", lambda: circuit(80000, 0)),
    ],
    "statistics": [
        System("labels-2d", lambda: label_spreading(100000, 2, 0.001)),
        System("labels-8d", lambda: label_spreading(40000, 8, 0.01)),
        System("ridge", lambda: ridge_regression(50000, 0.01)),
        System("labels-3d", lambda: label_spreading(80000, 3, 0.0005)),
    ],
    "chemistry": [
        System("fast-2d", lambda: reactions([130] * 2, 5, 10), 5),
        System("fast-3d", lambda: reactions([26] * 3, 4, 100), 4),
        System("slow-3d", lambda: reactions([30] * 3, 3, 0.01), 3),
        System("slow-2d", lambda: reactions([150] * 2, 3, 0.01), 3),
    ],
    "quantum": [
        System("band-centre-3d", lambda: anderson_model([26] * 3, 16, 14)),
        System("band-centre-2d", lambda: anderson_model([200] * 2, 4, 6)),
        System("ground-2d", lambda: anderson_model([400] * 2, 0.01, 0.004)),
        System("ground-3d", lambda: anderson_model([55] * 3, 1, 0.45)),
    ],
    "finance": [
        System("three-assets", lambda: basket_option([45] * 3, 0.05)),
        System("two-assets", lambda: basket_option([350] * 2, 0.05)),
        System("two-assets-long", lambda: basket_option([250] * 2, 1)),
        System("four-assets", lambda: basket_option([17] * 4, 0.5)),
    ],
}
