# @package _global_
defaults:
  - override /data: photos
  - override /experiment: detection

data:
  root: ${data_folder}/icdar2015-photos/validation
