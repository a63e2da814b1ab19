_target_: irseg.data.benchmarks.TextSeg
root: null # the folder that holds split.json, image, semantic_label and annotation
split: test # or train, or val
