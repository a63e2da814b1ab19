# @package _global_
# Whole-photo masks from the dense network, the fits of the words, and both; also with each photo turned.
defaults:
  - override /validation: photos/kaist

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      ablation: full,network_alone,fits_alone
      experiment.turn: 0,180
