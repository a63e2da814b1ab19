defaults:
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.mnist.run
root: ${data_folder} # the folder that holds MNIST/raw, or mnist/MNIST/raw
download: false # true lets torchvision fetch it
trainer:
  rounds: 12
  examples: 60000
  passes: 1
  batch_size: 256
  learning_rate: 3e-3
