# @package _global_
segmenter:
  labels: {data_weight: 0}
