# @package _global_
# Every feature beside its peer, on ICDAR 2003 test.
defaults:
  - override /experiment: speed
  - override /data: icdar2003

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: "0"
