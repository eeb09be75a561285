"""Scores, their intervals and their signatures."""
