# @package _global_
# Every segmenter on SVT train and kaist-words.
defaults:
  - override /reader: tesseract

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      validation: svt_train,kaist_words
      segmenter: glob(*)
