"""Numba only: arrays in, arrays out, explicit random state."""
