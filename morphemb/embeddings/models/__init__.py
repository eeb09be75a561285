"""What each model composes its vectors from."""
