"""Batched solvers for small least-squares problems."""

from irseg.optim.least_squares import ridge_lstsq
from irseg.optim.levenberg_marquardt import LevenbergMarquardt, Solution, Status, linearize
from irseg.optim.robust import cauchy_weights
from irseg.optim.separable import Separable

__all__ = ["LevenbergMarquardt", "Separable", "Solution", "Status", "cauchy_weights", "linearize", "ridge_lstsq"]
