# @package _global_
defaults:
  - override /experiment: recognition
  - override /data: folder

data:
  root: ${data_folder}/iiit5k-words/validation
