# @package _global_
segmenter:
  lighting: {robustness: {clipping: false}}
