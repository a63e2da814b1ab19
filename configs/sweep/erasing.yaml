# @package _global_
# What is still read of the ICDAR 2003 test photos. Add reader=ppocr and its model for the published figures.
defaults:
  - override /experiment: erasing
  - override /data: icdar2003

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      eraser: network,telea
