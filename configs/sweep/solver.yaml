# @package _global_
# Our solver beside SciPy's, on both residuals.
defaults:
  - override /experiment: solver
  - override /segmenter: paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter.lighting.hold_colors: true,false
