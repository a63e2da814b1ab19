# A dense network that finds words at any angle, and their strokes. docs/detection.md explains each step.
_target_: irseg.detection.dense.DenseDetector
max_side: null # a number reduces a longer photo to it first, which is quicker and misses the smallest text
threshold: 0.5
precision: auto # or float32, for the same words on every processor
weights: null # a file from experiment=train_dense; null takes the shipped one
