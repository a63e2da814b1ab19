import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from irseg.imaging.boxes import chains


@given(st.integers(0, 1000), st.integers(1, 30))
def test_chains_are_the_components_of_the_brute_force_graph(seed, count):
    random = np.random.default_rng(seed)
    corners = random.random((count, 2)) * [200, 40]
    boxes = np.concatenate([corners, corners + random.uniform(5, 20, (count, 2))], 1)

    def follows(a, b):
        lower, higher = sorted([a[3] - a[1], b[3] - b[1]])
        is_level = min(a[3], b[3]) - max(a[1], b[1]) > 0.6 * lower
        return a[0] < b[0] < a[2] + 1.2 * (a[3] - a[1]) and is_level and higher < 2 * lower

    number, groups = connected_components(np.array([[follows(a, b) for b in boxes] for a in boxes]), directed=False)
    assert {frozenset(chain) for chain in chains(boxes)} == {
        frozenset(np.flatnonzero(groups == n)) for n in range(number)
    }
