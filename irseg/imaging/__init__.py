"""Resampling, colour, boxes and outlines. It knows nothing about text."""
