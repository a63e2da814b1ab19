# @package _global_
# Table I of Zhou et al. 2013, with the paper's reader and with our neutral one.
defaults:
  - override /experiment: recognition
  - override /data: icdar2003

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter: glob(*)
      reader: crf,neutral
