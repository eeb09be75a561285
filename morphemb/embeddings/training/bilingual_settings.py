"""Moved to embeddings/settings.py."""

from morphemb.embeddings.settings import bilingual_settings as preset_settings

__all__ = ["preset_settings"]
