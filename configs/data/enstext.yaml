_target_: irseg.data.pairs.PairFolder
root: null # the folder that holds all_images and all_labels
