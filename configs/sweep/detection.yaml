# @package _global_
# Every detector on ICDAR 2003 test and SVT train, with and without reading.
defaults:
  - override /experiment: detection
  - override /data: icdar2003

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: icdar2003,svt
      detector: dense,gets,mser,paper
      experiment.read: true,false
