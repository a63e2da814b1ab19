# @package _global_
segmenter:
  labels: {ridge_gain: 0}
