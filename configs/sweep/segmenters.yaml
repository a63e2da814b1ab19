# @package _global_
# Every segmenter's masks of the ICDAR 2003 test words, read by Tesseract.
defaults:
  - override /experiment: recognition
  - override /data: icdar2003
  - override /reader: tesseract

data:
  root: ${data_folder}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter: glob(*)
