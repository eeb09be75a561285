"""A module for each format of input text."""

from typing import Any


def __getattr__(name: str) -> Any:  # until its callers have moved
    from importlib import import_module

    if name in ("InputOptions", "INPUT_FORMATS", "read_sentences", "detect_format"):
        return getattr(import_module("morphemb.io." + ("options" if name[0] == "I" else "reading")), name)
    raise AttributeError(name)
