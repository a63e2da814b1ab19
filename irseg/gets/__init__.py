"""Finding text in whole photographs by Gradient Edge Trace Segmentation (Newhouse 2009)."""
