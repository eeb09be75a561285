"""Splitting clitics off, and joining them again."""
