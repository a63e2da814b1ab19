# After Mishra, Alahari and Jawahar 2011.
_target_: irseg.segmentation.mrf.MixtureCut
height: 48
polarity: ${polarity}
components: 3
iterations: 3
smoothness: 2
variance_floor: 0.3
flatten: 0.25
start:
  _target_: irseg.segmentation.kmeans.TwoMeans
  iterations: 10
  flatten: 0
