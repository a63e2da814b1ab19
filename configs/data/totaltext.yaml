_target_: irseg.data.benchmarks.TotalText
root: null # the folder that holds Images, groundtruth_pixel and txt_format
split: test # or train
