# @package _global_
segmenter:
  prior: null
