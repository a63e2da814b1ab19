# @package _global_
defaults:
  - override /data: folder
  - override /experiment: segmentation

data:
  root: ${data_folder}/kaist-words
