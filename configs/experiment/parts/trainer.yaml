# What all trainings share. Each sets its own rounds, examples, passes, batch_size and learning_rate.
_target_: irseg.experiments.training.loop.Trainer
weight_decay: 0.05
precision: float32 # or bfloat16, where the processor has it
workers: null # processes that draw the examples; null suits the machine
