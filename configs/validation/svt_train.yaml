# @package _global_
defaults:
  - override /data: svt
  - override /experiment: recognition

data:
  root: ${data_folder}
