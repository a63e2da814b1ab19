# @package _global_
segmenter:
  labels: {bias: 0}
