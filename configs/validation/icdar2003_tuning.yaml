# @package _global_
defaults:
  - override /data: icdar2003
  - override /experiment: recognition

data:
  root: ${data_folder}
  split: tuning
