"""The vector of any word or phrase: its row, or else one composed from its n-grams and its lemma."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from morphemb.runtime.arguments import check_string, string_list
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import Ragged, offsets_of
from morphemb.vectors.data import VectorData
from morphemb.vectors.queries import UnknownWordError, tokenize_queries, tokenize_unknown
from morphemb.vectors.rows import mean_rows, take_rows


class VectorLookup(VectorData):
    """The methods of Vectors that turn text into vectors."""

    def __contains__(self, word: object) -> bool:
        """Whether `self[word]` gives a vector, be it a composed one."""
        return isinstance(word, str) and (word in self.vocabulary or self._unknown_vector(word) is not None)

    def __getitem__(self, word: str | Iterable[str]) -> np.ndarray:
        """The vector of a raw word or phrase, or a matrix for several."""
        if isinstance(word, str):
            row = self.vocabulary.row(word)
            vector = self._unknown_vector(word) if row is None else self.stored_rows[row]
            if vector is None:
                raise self.why_unknown(word)
            return vector
        if not isinstance(word, Iterable):
            check_string(word, "The word")
        words = word if isinstance(word, list) else string_list(word, "words")
        matrix, found = self.entry_vectors(words)
        if not found.all():
            raise self.why_unknown(words[found.argmin()])
        return matrix

    def tokens(self, text: str) -> list[str]:
        """The tokens whose mean is the vector of a raw word or phrase."""
        token = self.vocabulary.token(check_string(text, "The text"))
        return tokenize_unknown(text, self.pipeline.without_context, self.vocabulary) if token is None else [token]

    def tokens_of(self, texts: Iterable[str]) -> list[list[str]]:
        """`tokens` for each of many words or phrases."""
        return tokenize_queries(string_list(texts, "texts"), self.pipeline.without_context, self.vocabulary)

    def entry_vectors(self, texts: Iterable[str], compose: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return (matrix, found) for raw words or phrases.

        A text is found if all its tokens are. A token that is not counts as zeros in the text's mean.
        """
        texts = string_list(texts, "texts")
        rows = self.vocabulary.rows(texts)
        matrix, found = take_rows(self.stored_rows, rows), rows >= 0
        if found.all():
            return matrix, found
        others = np.flatnonzero(~found)
        unknown = [texts[index] for index in others.tolist()]
        token_lists = tokenize_queries(unknown, self.pipeline.without_context, self.vocabulary)
        vectors, has_vector, _ = self.typed_token_vectors(unknown, token_lists, compose)
        lengths = np.fromiter(map(len, token_lists), np.int64, len(unknown))
        if not (lengths == 1).all():
            tokens = Ragged.from_lengths(lengths, np.arange(len(vectors)))
            vectors = mean_rows(vectors, tokens.offsets, tokens.values, lengths)
            has_vector = (lengths > 0) & (tokens.where(has_vector).lengths == lengths)
        if len(others) == len(texts):
            return vectors, has_vector
        matrix[others], found[others] = vectors, has_vector
        return matrix, found

    def token_vectors(
        self, tokens: Iterable[str], compose: bool = True, lemmas: Iterable[str] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (matrix, found) for tokens that already went through the Pipeline; zeros where not found.

        Normalising can hide which lemma an unseen token has, so pass the tokens' `lemmas` from `Pipeline.analyze`
        where you have them. Otherwise each unseen token is analysed as it stands.
        """
        tokens = string_list(tokens, "tokens")
        rows = self.vocabulary.rows(tokens)
        unseen = np.flatnonzero(rows < 0).tolist() if compose else []
        if lemmas is not None:
            lemmas = string_list(lemmas, "lemmas")
            if len(lemmas) != len(tokens):
                raise MorphembError(f"There are {len(lemmas):,} lemmas for {len(tokens):,} tokens.")
            lemmas = [lemmas[index] for index in unseen]
        elif unseen and self._analyzes:
            lemmas = self.pipeline.without_context.lemmatize_words([tokens[index] for index in unseen])
        return self._gather(tokens, rows, unseen, lemmas)

    def typed_token_vectors(
        self, texts: Sequence[str], token_lists: list[list[str]], compose: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`token_vectors` for all the tokens of raw texts, with their vocabulary rows as a third array."""
        tokens = list(chain.from_iterable(token_lists))
        rows = self.vocabulary.rows(tokens)
        unseen = np.flatnonzero(rows < 0).tolist() if compose else []
        return *self._gather(tokens, rows, unseen, self.unseen_lemmas(texts, token_lists, unseen)), rows

    def unseen_lemmas(self, texts: Sequence[str], token_lists: list[list[str]], positions: list[int]) -> list[str]:
        """The lemmas that training would give the tokens at these positions, which depend on how each text is typed."""
        tokens = list(chain.from_iterable(token_lists)) if positions else []
        words = (tokens[index] for index in positions)
        if not (positions and self._analyzes):
            return list(words)
        owners = offsets_of(list(map(len, token_lists))).searchsorted(positions, "right") - 1
        counts = Counter(owners.tolist())
        analyses = self.pipeline.without_context.lemmatize_lines([texts[owner] for owner in counts])
        lemmas = []
        for count, analysis in zip(counts.values(), map(iter, analyses), strict=True):
            # A text's unseen tokens come in the order of its analysis, so each search goes on from the last.
            for word in islice(words, count):
                lemmas.append(next((token.lemma for token in analysis if token.word == word), word))
        return lemmas

    def unseen_lemma(self, token: str, text: str) -> str:
        """The lemma that training would give one of a raw text's tokens."""
        analysis = self.pipeline.without_context.lemmatize_lines([text])[0] if self._analyzes else []
        return next((found.lemma for found in analysis if found.word == token), token)

    def why_unknown(self, text: str) -> UnknownWordError:
        """The error to raise for a word or phrase that has no vector."""
        tokens = self.tokens(text)
        if not tokens:
            return UnknownWordError(f"{text!r} has no vector: this model's preprocessing leaves nothing of it.")
        token = tokens[self.typed_token_vectors([text], [tokens], True)[1].argmin() if len(tokens) > 1 else 0]
        reason = f"{'it' if token == text else repr(token)} is not in the vocabulary"
        if self.ngrams is not None:
            reason += ", nor is any of its n-grams"
        elif self.lemmas is not None:
            reason += ", nor is its lemma"
        return UnknownWordError(f"{text!r} has no vector: {reason}.")

    @property
    def _analyzes(self) -> bool:
        """Without an analyser, a token is its own lemma."""
        return self.lemmas is not None and self.pipeline.has_lemmas

    def _gather(
        self, tokens: list[str], rows: np.ndarray, unseen: list[int], lemmas: list[str] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The tokens' rows, and composed vectors for those at the positions `unseen`, whose lemmas are given."""
        words = [tokens[index] for index in unseen]
        if words and len(words) == len(tokens):
            matrix = self._compose(words, lemmas or words)
            return matrix, np.asarray(matrix.any(axis=1))
        matrix, found = take_rows(self.stored_rows, rows), rows >= 0
        matrix[~found] = 0
        if words:
            matrix[unseen] = composed = self._compose(words, lemmas or words)
            found[unseen] = composed.any(axis=1)
        return matrix, found

    def _compose(self, words: list[str], lemmas: list[str]) -> np.ndarray:
        """The mean of each word's n-gram rows plus its lemma's row, as far as the model has them."""
        composed = np.zeros((len(words), self.dim), np.float32) if self.ngrams is None else self.ngrams.means(words)
        if self.lemmas is not None:
            rows = self.lemmas.vocabulary.rows(lemmas)
            composed[rows >= 0, self.word_dim :] += self.lemmas.stored_rows[rows[rows >= 0]]
        return composed

    def _unknown_vector(self, text: str) -> np.ndarray | None:
        """`entry_vectors` for one text that is not in the vocabulary. A single token takes a tenth of the calls."""
        tokens = tokenize_unknown(text, self.pipeline.without_context, self.vocabulary)
        if len(tokens) != 1:
            matrix, found, _ = self.typed_token_vectors([text], [tokens], True)
            return matrix.mean(axis=0) if tokens and found.all() else None
        word = tokens[0]
        if word != text and (row := self.vocabulary.row(word)) is not None:
            return self.stored_rows[row]
        vector = np.zeros(self.dim, np.float32) if self.ngrams is None else self.ngrams.mean(word)
        if self.lemmas is not None and (row := self.lemmas.vocabulary.row(self.unseen_lemma(word, text))) is not None:
            vector[self.word_dim :] += self.lemmas.stored_rows[row]
        return vector if vector.item(-1) or vector.any() else None
