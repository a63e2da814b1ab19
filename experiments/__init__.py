"""Experiments, installed as `irseg.experiments` and started by `irseg run`."""
