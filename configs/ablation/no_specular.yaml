# @package _global_
segmenter:
  shading: {specular: false}
