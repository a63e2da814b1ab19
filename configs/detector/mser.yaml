# The baseline: OpenCV's MSER in place of the traces, with the features, network and grouping of gets.
_target_: irseg.gets.detectors.NetworkDetector
max_side: 2048
threshold: 0.6
kind: mser
weights: null # a file from experiment=train_detector; null takes the shipped one
tracer:
  _target_: irseg.gets.contours.MserTracer
  delta: 3
  min_area: 12
  max_area: 14400
