# @package _global_
segmenter:
  blur_search: {iterations: 2}
