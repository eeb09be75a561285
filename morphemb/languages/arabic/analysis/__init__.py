"""Choosing an analysis for each word."""
