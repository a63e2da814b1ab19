"""Batched solvers for small least-squares problems."""

from irseg.optim.least_squares import ridge_lstsq
from irseg.optim.levenberg_marquardt import LevenbergMarquardt, Solution, Status, linearize

__all__ = ["LevenbergMarquardt", "Solution", "Status", "linearize", "ridge_lstsq"]
