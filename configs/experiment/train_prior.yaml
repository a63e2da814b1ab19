defaults:
  - parts/sign_examples@examples
  - parts/trainer@trainer
  - parts/trainer@feedback
  - _self_

_target_: irseg.experiments.train_prior.run
start: null # weights to go on from: prior for the shipped ones, or a file
trainer:
  rounds: 24
  examples: 8192
  passes: 3
  batch_size: 24
  learning_rate: 4e-3
  weight_decay: 0.03
feedback: # the second training, of the network that corrects the new prior
  rounds: 3
  examples: ${..trainer.examples}
  passes: 3
  batch_size: ${..trainer.batch_size}
  learning_rate: 3e-3
  weight_decay: 0.03
  precision: ${..trainer.precision}
  workers: ${..trainer.workers}
