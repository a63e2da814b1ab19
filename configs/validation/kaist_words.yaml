# @package _global_
defaults:
  - override /data: folder
  - override /experiment: segmentation

data_folder: ???
data:
  root: ${data_folder}/kaist-words
