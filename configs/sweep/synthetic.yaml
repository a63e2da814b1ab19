# @package _global_
# Every segmenter on synthetic words.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter: glob(*)
