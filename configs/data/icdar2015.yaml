_target_: irseg.data.benchmarks.Icdar2015
root: null # the folder that holds ch4_test_images and the other unpacked archives
split: test # or train
