# @package _global_
# Replacement in synthetic words, against true pairs.
defaults:
  - override /experiment: replacement

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: "0"
