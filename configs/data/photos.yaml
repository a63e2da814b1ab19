_target_: irseg.data.photo_folder.PhotoFolder
root: null # the folder that holds images, with masks, words or both
mask_background: auto # or black, or white
