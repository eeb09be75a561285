from morphemb.vectors.queries import UnknownWordError
from morphemb.vectors.queries import tokenize_queries as entry_tokens

__all__ = ["UnknownWordError", "entry_tokens"]
