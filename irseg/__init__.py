"""Scene text segmentation by inverse rendering."""
