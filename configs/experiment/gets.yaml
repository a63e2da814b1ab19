_target_: irseg.experiments.gets.run
tracer:
  _target_: irseg.gets.edges.EdgeTracer
  radius: 15 # n
  threshold: 14 # γ
max_side: 640
rotate: false # true starts each histogram at its fullest bucket
folds: 5
panels: 6 # how many photos TensorBoard shows
kept_svm: polynomial # it is saved for detector=paper, and the invariance is measured with it
svms:
  linear: {_target_: irseg.experiments.training.trace_classifiers.SvmTraining, kernel: linear, scale: 1, penalty: 1, traces: 8000}
  gaussian: {_target_: irseg.experiments.training.trace_classifiers.SvmTraining, kernel: gaussian, scale: 20, penalty: 1, traces: 8000}
  polynomial: {_target_: irseg.experiments.training.trace_classifiers.SvmTraining, kernel: polynomial, scale: 1, penalty: 1, traces: 8000}
network: # null leaves our classifier out, which takes most of the time
  _target_: irseg.experiments.training.trace_classifiers.NetworkTraining
  steps: 150 # 1000 give a better classifier, in a quarter of an hour
  learning_rate: 4e-3
  weight_decay: 0.05
