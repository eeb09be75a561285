"""Training an analyser on annotated text."""
