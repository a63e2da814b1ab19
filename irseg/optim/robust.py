"""Robust kernels, as the weights that iteratively reweighted least squares gives to squared residuals."""

from typing import Any, TypeVar

import numpy as np
from torch import Tensor

Values = TypeVar("Values", Tensor, np.ndarray)


def cauchy_weights(squares: Values, scale: Any) -> Values:
    """The derivative of Cauchy's loss, `scale² log(1 + squares / scale²)`: a residual of `scale` counts half.

    >>> cauchy_weights(np.array([0.0, 2.0, 6.0]) ** 2, 2.0)
    array([1. , 0.5, 0.1])
    """
    return 1 / (1 + squares / scale**2)
