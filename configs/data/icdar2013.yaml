_target_: irseg.data.benchmarks.Icdar2013
root: null # the folder that holds Challenge2_Test_Task12_Images and the other unpacked archives
split: test # or train
