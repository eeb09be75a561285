"""What each model composes, and the training loop."""
