"""Joining tokens into a line."""

from collections.abc import Sequence

from morphemb.languages.language import Language
from morphemb.text.moses import moses


def detokenize(tokens: Sequence[str], language: Language) -> str:
    return moses(language.code).join(tokens)
