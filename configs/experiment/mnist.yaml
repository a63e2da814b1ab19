_target_: irseg.experiments.mnist.run
root: ${data_folder} # the folder that holds MNIST/raw, or mnist/MNIST/raw
download: false # true lets torchvision fetch it
trainer:
  _target_: irseg.experiments.training.loop.Trainer
  rounds: 12
  examples: 60000
  passes: 1
  batch_size: 256
  learning_rate: 3e-3
  weight_decay: 0.05
  precision: float32
