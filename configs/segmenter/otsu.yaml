_target_: irseg.segmentation.thresholds.Otsu
height: 64
polarity: ${polarity}
