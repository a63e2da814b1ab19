"""Exact minimisation of a two-label energy on a pixel grid."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

# SciPy's capacities are 32-bit integers, so costs are rounded to this many steps of the largest pairwise cost.
_RESOLUTION = 256


def grid_cut(preference: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The (H, W) booleans x that minimise `−Σ preference · x + Σ cost · [x differs between two neighbours]`.

    Args:
        preference: (H, W) how much cheaper True is than False.
        across: (H, W − 1) costs between horizontal neighbours, not negative.
        down: (H − 1, W) costs between vertical neighbours, not negative.
    """
    costs = np.concatenate([across.ravel(), down.ravel()])
    if not costs.any():
        return preference > 0
    scale = _RESOLUTION / costs.max()
    # No four neighbours outweigh this, so clipping leaves the minimum where it is.
    pull = np.clip(preference.ravel() * scale, -5 * _RESOLUTION, 5 * _RESOLUTION)
    pixels = np.arange(preference.size, dtype=np.int32)
    source, sink = np.int32(pixels.size), np.int32(pixels.size + 1)
    grid = pixels.reshape(preference.shape)
    first = np.concatenate([grid[:, :-1].ravel(), grid[:-1].ravel()])
    second = np.concatenate([grid[:, 1:].ravel(), grid[1:].ravel()])
    tails = np.concatenate([first, second, np.where(pull > 0, source, pixels)])
    heads = np.concatenate([second, first, np.where(pull > 0, pixels, sink)])
    capacities = np.concatenate([costs * scale, costs * scale, np.abs(pull)]).round().astype(np.int32)
    graph = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    unsaturated = (graph - maximum_flow(graph, source, sink).flow) > 0
    labels = np.zeros(sink + 1, dtype=bool)
    labels[breadth_first_order(unsaturated, source, return_predecessors=False)] = True
    return labels[:source].reshape(preference.shape)
