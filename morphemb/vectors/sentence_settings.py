"""How tokens are pooled into a sentence vector. This module is light, so that `--help` can import it."""

from dataclasses import dataclass
from typing import Literal, get_args

from morphemb.runtime.settings import Validated, setting

SentenceMethod = Literal["mean", "sif", "tfidf"]


@dataclass(frozen=True)
class PoolingSettings(Validated):
    method: str = setting("tfidf", "How a sentence's tokens are pooled.", *get_args(SentenceMethod))
    hashed_dim: int = setting(4096, "For tfidf: further columns, which tell the words themselves.", 0, 2**16)
