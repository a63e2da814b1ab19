"""Files: images, tables and safe writing."""
