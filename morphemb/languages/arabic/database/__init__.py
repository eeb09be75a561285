"""Morphological databases: fetching, reading, correcting and compiling them."""

ALMOR = "almor-msa-r13"
