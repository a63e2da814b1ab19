# @package _global_
defaults:
  - override /data: svt
  - override /experiment: recognition

data_folder: ???
data:
  root: ${data_folder}
