# @package _global_
segmenter:
  shading: {ambient: false}
