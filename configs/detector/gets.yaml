# Edge traces at several scales, judged and grouped by a small graph network. docs/gets.md explains each step.
_target_: irseg.gets.detectors.NetworkDetector
max_side: 2048
threshold: 0.6
kind: gets
weights: null # a file from experiment=train_detector; null takes the shipped one
tracer:
  _target_: irseg.gets.contours.SidedTracer
  radius: 4
  threshold: 12
  margin: 4
