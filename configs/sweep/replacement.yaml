# @package _global_
# Replacement of the ICDAR 2003 test words, read by Tesseract.
defaults:
  - override /experiment: replacement
  - override /data: icdar2003
  - override /reader: tesseract

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: "0"
