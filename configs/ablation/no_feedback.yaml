# @package _global_
segmenter:
  labels: {feedback: null}
