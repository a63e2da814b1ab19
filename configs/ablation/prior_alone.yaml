# @package _global_
segmenter:
  labels: {steps: 0}
