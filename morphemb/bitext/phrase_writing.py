"""Showing a glossary's phrases as the text writes them, without what their sentences attached to them."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np

from morphemb.bitext.phrases import Vocabulary
from morphemb.bitext.spool import Spool
from morphemb.languages.language import UNSEGMENTED
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline, Token
from morphemb.text.spans import Span, token_spans

_SENTENCE_START = re.compile(r"(^|[.!?:\"“‘])\W*$")


def _in_case_of(text: str, lemma: str) -> str:
    """Lemmas may be in lower case, and the text knows the case of a name."""
    if text[: len(lemma)].casefold() == lemma.casefold():
        return text[: len(lemma)]
    return lemma[:1].upper() + lemma[1:] if text[:1].isupper() else lemma


class PhraseWriter:
    """For one side of the phrase pairs, whose lines are in `spool`."""

    def __init__(self, side: int, vocabulary: Vocabulary, spool: Spool) -> None:
        self.side, self.vocabulary, self.spool = side, vocabulary, spool
        self._pipeline = vocabulary.table.vectors.pipeline.without_context
        self._language = language = self._pipeline.language
        self._analyzer = Pipeline(language.code)
        if language.gold_scheme:
            self._analyzer = replace(
                self._analyzer, scheme=language.gold_scheme, normalize=language.target_normalization
            )
        self._spans = lru_cache(maxsize=100_000)(self._spans_of)

    def phrases(
        self, pairs: np.ndarray, as_lemmas: bool, keep_words: bool = False, like_lemmas: np.ndarray | None = None
    ) -> list[str]:
        """With `as_lemmas`, two single words become lemmas. Otherwise, with `keep_words`, a word keeps its clitics.

        `like_lemmas` marks the pairs whose other side is uninflected, and was never translated by this side's lemma. A
        lemma that comes with no part of speech is not trusted there, since "armed" for an adjective is not "arm".
        """
        lengths, outer = (pairs[name][:, self.side].tolist() for name in ("lengths", "outer"))
        texts = self._texts(pairs)
        # A phrase is shown inflected, and so its translation must be: "media" is not "medium".
        are_words = (pairs["lengths"].max(axis=1) == 1).tolist()
        lemmas = [self.vocabulary.lemmas[first] for first in pairs["edges"][:, self.side, 0].tolist()]
        words = set(self.vocabulary.table.words)
        for index, tokens in enumerate(self._analyzer.analyze_lines(texts)):
            is_sure = all(token.analyzed for token in tokens)
            if not any(token.pos for token in tokens):
                # Such a lemmatiser also guesses from endings, and makes "fixe" of "fixes".
                is_sure &= lemmas[index].lower() in words and not (like_lemmas is not None and like_lemmas[index])
            if as_lemmas and are_words[index] and is_sure:
                texts[index] = _in_case_of(texts[index], self._plain(lemmas[index]))
            elif lengths[index] > 1 or as_lemmas or not keep_words:
                texts[index] = self._without_clitics(texts[index], tokens, outer[index])
        return texts

    def are_uninflected(self, pairs: np.ndarray) -> np.ndarray:
        """Whether the analyser finds a foreign word, or a singular adjective or noun."""

        def is_uninflected(token: Token) -> bool:
            return token.pos == "X" or (token.pos in ("ADJ", "NOUN") and "Number=Sing" in token.features)

        analyses = self._analyzer.analyze_lines(self._texts(pairs))
        return np.array([any(map(is_uninflected, tokens)) for tokens in analyses], bool)

    def have_verbs(self, texts: list[str]) -> np.ndarray:
        return np.array(
            [any(token.pos == "VERB" for token in own) for own in self._analyzer.analyze_lines(texts)], bool
        )

    def _without_clitics(self, text: str, tokens: list[Token], outer: int) -> str:
        """Drop a conjunction, a final pronoun, and a preposition that translates a word before the other phrase."""
        hosts = [index for index, token in enumerate(tokens) if not self._language.is_clitic(token.word)] or [0]
        # The first letter of a word that the analyser does not know may only look like a conjunction.
        attached = ("CCONJ", "ADP") if outer >= hosts[0] else ("CCONJ",) if tokens[hosts[0]].analyzed else ()
        start = next((index for index in range(hosts[0]) if tokens[index].pos not in attached), hosts[0])
        kept = tokens[start : hosts[-1] + 1]
        return text if len(kept) == len(tokens) else self._analyzer.detokenize([token.word for token in kept])

    def _texts(self, pairs: np.ndarray) -> list[str]:
        starts, lengths = (pairs[name][:, self.side].tolist() for name in ("starts", "lengths"))
        rows = self.vocabulary.table.rows[pairs["edges"][:, self.side, 0]].tolist()
        return list(map(self._text, pairs["line"].tolist(), starts, lengths, rows))

    def _text(self, line_number: int, start: int, length: int, first_row: int) -> str:
        """A capital that only begins the sentence is lowered."""
        line = self.spool[line_number]
        strings = re.finditer(r"\S+", line)
        spans = ((own.start() + a, own.start() + b) for own in strings for a, b in self._spans(own[0]))
        own = list(islice(spans, start, start + length))
        text = self._plain(line[own[0][0] : own[-1][1]])
        if text[:1].isupper() and first_row >= 0 and _SENTENCE_START.search(line[: own[0][0]]):
            usual, lowered = self.vocabulary.table.vectors.spellings[first_row], text[0].lower() + text[1:]
            # In "Middle East", the later capital shows that the first belongs to a name.
            return lowered if lowered.islower() and lowered.startswith(usual) else text
        return text

    def _spans_of(self, string: str) -> list[Span]:
        return token_spans(string, self._pipeline.tokens(string), self._language)

    def _plain(self, text: str) -> str:
        return self._language.strip_marks(self._language.standardize(clean([" ".join(text.split())])), UNSEGMENTED)
