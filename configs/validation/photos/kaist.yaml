# @package _global_
defaults:
  - override /data: photos
  - override /experiment: segmentation

data:
  root: ${data_folder}/kaist-photos/validation
