"""From parallel text to a trained translator."""
