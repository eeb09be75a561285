"""A module for each format of input text."""
