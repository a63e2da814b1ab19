# Newhouse 2009: an SVM on the angle histogram of each edge trace.
_target_: irseg.gets.detectors.HistogramDetector
max_side: 640
threshold: 0.5
rotate: false # true starts each histogram at its fullest bucket, and needs weights that were trained so
weights: null # a file from experiment=gets; null takes the shipped one
word_gap: 0.18
lowest: 10
tracer:
  _target_: irseg.gets.edges.EdgeTracer
  radius: 15 # n
  threshold: 14 # γ
