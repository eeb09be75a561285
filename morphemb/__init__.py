"""Word embeddings for morphologically rich languages.

The public names load on first use, so that querying vectors never pays for importing the trainer.
"""

__version__ = "0.1.0"
