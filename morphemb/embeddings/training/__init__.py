"""From text to trained vectors: the loop, checkpoints and workers."""
