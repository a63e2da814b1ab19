"""Batched solvers for small least-squares problems."""

from irseg.optim.least_squares import bounded_lstsq, ridge_lstsq
from irseg.optim.levenberg_marquardt import LevenbergMarquardt, Solution, Status
from irseg.optim.problem import linearize
from irseg.optim.robust import Cauchy, Huber, Kernel, cauchy_weights
from irseg.optim.separable import Separable

__all__ = [
    "Cauchy",
    "Huber",
    "Kernel",
    "LevenbergMarquardt",
    "Separable",
    "Solution",
    "Status",
    "bounded_lstsq",
    "cauchy_weights",
    "linearize",
    "ridge_lstsq",
]
