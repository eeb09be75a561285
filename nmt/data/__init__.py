"""From text to units and batches of their numbers, and back."""
