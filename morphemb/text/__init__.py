"""The Pipeline, which turns raw text into tokens and lemmas, and `preprocess`."""
