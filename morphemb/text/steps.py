"""The steps of a Pipeline that need no analyser: splitting strings into typed tokens, and normalising those.

Text is handled as distinct whitespace-separated strings, joined by line feeds, so that each step is one call.
A typed token keeps the writer's spelling.
"""

import re
from collections.abc import Sequence

from morphemb.text.expansion import chunks
from morphemb.text.moses import moses
from morphemb.text.normalization import clean
from morphemb.text.settings import PipelineSettings

_INNER_APOSTROPHE = re.compile("’(?<=[A-Za-z]’)(?=[A-Za-z])")


class TextSteps:
    def __init__(self, settings: PipelineSettings) -> None:
        self._settings, self.language = settings, settings.language
        self._moses, self._is_exact = moses(settings.lang), settings.normalize == "none"

    def split(self, strings: Sequence[str], standardize: bool = True, mend_words: bool = True) -> str:
        """A line of typed tokens for each string, still with the hamzas and diacritics that guide the analyser."""
        settings, language = self._settings, self.language
        if settings.pretokenized and self._is_exact:
            return "\n".join(strings)
        text = language.standardize(clean(strings)) if standardize and not self._is_exact else clean(strings)
        if settings.pretokenized:
            return text
        if settings.keep_contractions and not self._is_exact:
            # don’t and don't are one word.
            text = _INNER_APOSTROPHE.sub("'", text)
        # Exact text gets no new spaces, which detokenising could not take out again.
        text = self._moses.split(language.mend_words(text) if mend_words and not self._is_exact else text)
        text = language.rejoin_words(text) if mend_words else text
        return language.rejoin_contractions(text) if settings.keep_contractions else text

    def as_written(self, text: str) -> str:
        """The first half of normalising, which leaves a spelling that people can read."""
        return text if self._is_exact else self.language.strip_marks(text, self._settings.scheme)

    def unify(self, text: str) -> str:
        """The second half, which makes one word of several spellings."""
        if self._settings.normalize == "full":
            text = self.language.unify_letters(text)
        return self.language.lowercase(text) if self._settings.lowercase else text

    def normalize_each(self, tokens: Sequence[str]) -> list[str]:
        words: list[str] = []
        for chunk in chunks(tokens):
            words += self.unify(self.as_written("\n".join(chunk))).split("\n")
        return words

    def recognizable(self, tokens: list[str]) -> list[str]:
        """The analyser must recognise words even in text that is not normalised."""
        if not (self._is_exact and self.language.normalizations and tokens):
            return tokens
        cleaned = self.language.standardize(clean(tokens)).split("\n")
        return [
            plain if plain != token and self.language.is_word(plain) else token
            for plain, token in zip(cleaned, tokens, strict=True)
        ]
