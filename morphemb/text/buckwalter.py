"""The public home of Buckwalter's transliteration."""

from morphemb.languages.arabic.buckwalter import from_buckwalter, to_buckwalter

__all__ = ["from_buckwalter", "to_buckwalter"]
