"""The paper's classifiers of angle histograms. Each gives (N,) scores that are positive for text."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

import numpy as np
import torch
from torch import Tensor, nn

from irseg.errors import require
from irseg.gets.edges import BUCKETS

Kernel = Literal["linear", "gaussian", "polynomial"]

DEGREE = 10
MOST_EMPTY_BUCKETS = 2
# The kernel values of this many pairs stay in a CPU's cache.
_PAIRS = 150_000


def empty_bucket_rule(histograms: np.ndarray) -> np.ndarray:
    """Text if at most two of the ten buckets are empty."""
    return MOST_EMPTY_BUCKETS + 0.5 - (histograms == 0).sum(1)


class Svm(nn.Module):
    """`Σ_i a_i k(x, v_i) + b`, with k one of `x·v`, `exp(−g |x − v|²)` and `(g x·v + 1)¹⁰`.

    scikit-learn trains it. Its own `decision_function` would take longer than tracing the frame.
    """

    vectors: Tensor
    coefficients: Tensor
    settings: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Flat, as the weights' format rounds matrices to half precision, which a sum of large terms cannot bear.
        for name in ("vectors", "coefficients", "settings"):
            self.register_buffer(name, torch.zeros(0))
        self.register_load_state_dict_pre_hook(_take_sizes)

    def fit(self, histograms: np.ndarray, is_text: np.ndarray, kernel: Kernel, scale: float, penalty: float) -> Self:
        """Train with the two classes weighted alike, however rare the text is. `scale` is g, and `penalty` is C."""
        from sklearn.svm import SVC

        require(0 < is_text.sum() < len(is_text), "training needs traces of text and traces of other things")
        name = {"linear": "linear", "gaussian": "rbf", "polynomial": "poly"}[kernel]
        model = SVC(C=penalty, kernel=name, degree=DEGREE, gamma=scale, coef0=1, class_weight="balanced")
        model.fit(histograms, is_text)
        # Short traces have few possible histograms, so many support vectors are equal.
        vectors, owners = np.unique(model.support_vectors_, axis=0, return_inverse=True)
        self.vectors = torch.tensor(vectors.ravel(), dtype=torch.float32)
        self.coefficients = torch.tensor(np.bincount(owners.ravel(), model.dual_coef_[0]), dtype=torch.float32)
        self.settings = torch.tensor([get_args(Kernel).index(kernel), scale, model.intercept_[0]], dtype=torch.float32)
        return self

    def forward(self, histograms: Tensor) -> Tensor:
        number, scale, bias = self.settings.tolist()
        kernel, vectors = get_args(Kernel)[int(number)], self.vectors.view(-1, BUCKETS).T
        if kernel == "linear":
            return histograms @ (vectors @ self.coefficients) + bias
        # Both other kernels are a function of one matrix product, once a column of ones is added.
        lengths = histograms.square().sum(1, keepdim=True) * (kernel == "gaussian")
        left = torch.cat([histograms, lengths, torch.ones_like(lengths)], 1)
        ones = torch.ones_like(vectors[:1])
        if kernel == "gaussian":
            right = scale * torch.cat([2 * vectors, -ones, -vectors.square().sum(0, keepdim=True)])
        else:
            right = torch.cat([scale * vectors, ones, ones])
        products = (part @ right for part in left.split(max(1, _PAIRS // right.shape[1])))
        values = (product.exp_() if kernel == "gaussian" else _tenth_power(product) for product in products)
        return torch.cat([value @ self.coefficients for value in values]) + bias


def _tenth_power(base: Tensor) -> Tensor:
    """Four products are several times faster than `pow`."""
    square = base.square_()
    return square.square().square_().mul_(square)


def _take_sizes(model: nn.Module, stored: Mapping[str, Tensor], *_: Any) -> None:
    for name, _buffer in list(model.named_buffers()):
        setattr(model, name, torch.empty_like(stored[name]))
