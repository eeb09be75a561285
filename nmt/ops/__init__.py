"""Tensor operations that every model shares."""
