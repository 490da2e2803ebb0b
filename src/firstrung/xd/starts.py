"""Where EM starts, and how it leaves a poor maximum."""

import numpy as np

from firstrung.numerics.compiled import kernel
from firstrung.xd.mixture import Floats
from firstrung.xd.steps import Components


def first_guess(
    values: Floats, count: int, generator: np.random.Generator
) -> Components:
    """Components from the cells of k-means++ seeds among scaled `values` (N, D)."""
    # Long tails are drawn in, or they would take most of the seeds.
    places = np.ascontiguousarray(np.arcsinh(values).T)
    distances = np.full(len(values), np.inf)
    cells = np.zeros(len(values), int)
    seeds = [0]
    for cell, draw in enumerate(generator.random(count)):
        new = np.square(places - places[:, seeds[-1], None]).sum(axis=0)
        cells[new < distances] = cell
        cumulative = np.minimum(distances, new, out=distances).cumsum()
        seeds.append(int(cumulative.searchsorted(draw * cumulative[-1])))

    dimension = values.shape[1]
    means = values[seeds[:-1]]
    offsets = values - means[cells]
    members = np.bincount(cells, minlength=count) + 1.0
    scatter = np.tile(np.eye(dimension) / count ** (2 / dimension), (count, 1, 1))
    np.add.at(scatter, cells, offsets[:, :, None] * offsets[:, None, :])
    return Components(members / members.sum(), means, scatter / members[:, None, None])


def split_all(components: Components, generator: np.random.Generator) -> Components:
    """Halve each component along a random direction, keeping its moments."""
    weights, means, covariances, background = components
    directions = generator.standard_normal(means.shape)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    steps = 0.7 * np.matvec(np.linalg.cholesky(covariances), directions)
    narrower = covariances - steps[:, :, None] * steps[:, None, :]
    return Components(
        np.tile(weights / 2, 2),
        np.concatenate([means - steps, means + steps]),
        np.concatenate([narrower, narrower]),
        background,
    )


def merge_to(components: Components, count: int, noise: Floats) -> Components:
    """Merge pairs, the cheapest first, until `count` components are left.

    The cost is Runnalls' (2007) bound on the information that a merger loses, for
    points with the variances `noise` (D,).
    """
    weights, means, covariances = (array.copy() for array in components[:3])
    _merge(weights, means, covariances, noise, count)
    kept = weights > 0
    return Components(
        weights[kept], means[kept], covariances[kept], components.background
    )


@kernel
def _merge(
    weights: Floats, means: Floats, covariances: Floats, noise: Floats, count: int
) -> None:
    """Merge in place; a component that is gone has no weight."""
    size, dimension = means.shape
    merged = np.empty((dimension, dimension))

    def combine(a: int, b: int) -> float:
        part = weights[a] / (weights[a] + weights[b])
        for i in range(dimension):
            for j in range(dimension):
                spread = (means[a, i] - means[b, i]) * (means[a, j] - means[b, j])
                merged[i, j] = part * covariances[a, i, j] + (1 - part) * (
                    covariances[b, i, j] + part * spread
                )
        return part

    def entropy(a: int, b: int) -> float:
        combine(a, b)
        determinant = 1.0
        for j in range(dimension):
            merged[j, j] += noise[j]
            determinant *= merged[j, j]
            for i in range(j + 1, dimension):
                factor = merged[i, j] / merged[j, j]
                for k in range(j + 1, i + 1):
                    merged[i, k] -= factor * merged[k, j]
        return (weights[a] + weights[b]) * np.log(max(determinant, 1e-300))

    own = np.empty(size)
    costs = np.full((size, size), np.inf)
    changed = 0
    for step in range(2 * size - count):
        # The first steps bring in the components one by one; the rest merge.
        if step < size:
            changed = step
        else:
            changed, gone = divmod(costs.argmin(), size)
            part = combine(changed, gone)
            for i in range(dimension):
                means[changed, i] += (1 - part) * (means[gone, i] - means[changed, i])
                for j in range(dimension):
                    covariances[changed, i, j] = merged[i, j]
            weights[changed] += weights[gone]
            weights[gone] = 0
            costs[gone, :] = costs[:, gone] = np.inf
        own[changed] = entropy(changed, changed) / 2
        for other in range(min(step, size)):
            if other != changed and weights[other] > 0:
                cost = entropy(changed, other) - own[changed] - own[other]
                costs[changed, other] = costs[other, changed] = cost
