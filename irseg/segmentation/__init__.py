"""Segmenters: the EM loop with its steps, and the baselines."""
