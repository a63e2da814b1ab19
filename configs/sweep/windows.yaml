# @package _global_
# The sliding window on ICDAR 2003.
defaults:
  - override /experiment: windows
  - override /data: icdar2003

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: "0"
