"""Replacing, erasing and relighting text."""
