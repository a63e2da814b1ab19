import itertools

import torch
from hypothesis import given
from hypothesis import strategies as st

from irseg.recognition.chain import ChainCrf


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 3))
def test_partition_function_and_viterbi_match_brute_force(seed, length, states):
    torch.manual_seed(seed)
    crf, potentials = ChainCrf(1, states).requires_grad_(False), torch.randn(1, length, states)
    for parameter in crf.parameters():
        parameter.normal_()

    def score(path):
        links = sum(crf.transitions[a, b] for a, b in itertools.pairwise(path))
        return crf.first[path[0]] + sum(potentials[0, i, s] for i, s in enumerate(path)) + links + crf.last[path[-1]]

    paths = list(itertools.product(range(states), repeat=length))
    scores = torch.stack([score(path) for path in paths])
    torch.testing.assert_close(crf.log_partition(potentials)[0], scores.logsumexp(0))
    assert tuple(crf.viterbi(potentials)[0].tolist()) == paths[scores.argmax()]
    likelihoods = crf.log_likelihood(potentials.expand(len(paths), -1, -1), torch.tensor(paths))
    torch.testing.assert_close(likelihoods, scores.log_softmax(0))
