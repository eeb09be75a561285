"""Word embeddings for morphologically rich languages.

The public names are listed in __init__.pyi. They load on first use, so that querying vectors never imports the trainer.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
