"""From segments of a line to their translations."""
