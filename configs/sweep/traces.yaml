# @package _global_
# The classifiers of edge traces, trained on ICDAR 2003 train and scored on test.
defaults:
  - override /experiment: gets
  - override /data: icdar2003

experiment:
  network:
    steps: 1000

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: "0"
