_target_: irseg.data.boxed_words.svt
root: null # the folder that holds train.xml and img
split: train # or test
standard_filter: true
