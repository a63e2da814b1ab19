# @package _global_
segmenter:
  labels: {prior_weight: 0}
