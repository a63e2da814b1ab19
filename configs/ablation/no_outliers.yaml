# @package _global_
segmenter:
  lighting: {robustness: {outlier_scale: null}}
