"""The encoded, memory-mapped corpus."""
