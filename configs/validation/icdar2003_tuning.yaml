# @package _global_
defaults:
  - override /data: icdar2003
  - override /experiment: recognition

data_folder: ???
data:
  root: ${data_folder}
  split: tuning
