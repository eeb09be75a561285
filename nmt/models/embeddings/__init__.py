"""The kinds of source embedding."""
