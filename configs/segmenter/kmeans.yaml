_target_: irseg.segmentation.kmeans.KMeans
height: 64
polarity: ${polarity}
clustering:
  _target_: irseg.segmentation.kmeans.TwoMeans
  iterations: 10
  flatten: 0
