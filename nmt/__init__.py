"""Low-resource neural translation on morphemb vectors.

The public names load on first use, so that reading settings or describing a model never imports torch.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmt.folder import describe_translator
    from nmt.settings import PRESETS, Search, Settings
    from nmt.training import train
    from nmt.translator import Alignment, Translation, Translator

# Huge pages halve the time of a product that fills a fresh matrix of logits. torch reads this at its first allocation.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__all__ = ["PRESETS", "Alignment", "Search", "Settings", "Translation", "Translator", "describe_translator", "train"]

_MODULES = {
    "Alignment": "translator",
    "PRESETS": "settings",
    "Search": "settings",
    "Settings": "settings",
    "Translation": "translator",
    "Translator": "translator",
    "describe_translator": "folder",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
