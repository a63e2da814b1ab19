"""Run folders, blocks, shards, resuming, provenance and caches."""
