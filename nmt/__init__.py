"""Low-resource neural translation on morphemb vectors.

The public names, listed in __init__.pyi, load on first use, so that reading settings never imports torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
