# @package _global_
segmenter:
  text_scale: null
