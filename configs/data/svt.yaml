_target_: irseg.data.scenes.svt
root: null # the folder that holds train.xml and img
split: train # or test
standard_filter: true
