"""Readers of other tools' vector files, and the writer of fastText's."""
