"""Morphological databases: fetching, reading, correcting and compiling them."""
