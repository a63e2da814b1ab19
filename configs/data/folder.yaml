_target_: irseg.data.folder.WordFolder
root: null # the folder that holds images, labels.tsv and optionally masks
mask_background: auto # or black, or white
