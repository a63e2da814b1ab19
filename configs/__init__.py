"""Hydra configs, installed as `irseg.configs`."""
