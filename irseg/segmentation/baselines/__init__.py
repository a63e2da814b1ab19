"""Segmenters that fit no light."""
