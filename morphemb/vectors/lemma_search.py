"""Neighbours that tell something: one word for each lemma, other than the query's, and no numbers or punctuation.

The nearest rows of a model with lemmas are nearly all forms of the query itself.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from math import inf, log
from typing import NamedTuple

import numpy as np

from morphemb.runtime.ragged import Ragged
from morphemb.vectors.cosine_index import CosineIndex, TopRows
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.rows import take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tables import LemmaTable

# In an analogy, the least cosine between the offset and the step from a given word to another of its forms. Less is
# asked where the offset itself leads from one form of a lemma to another.
_MIN_AGREEMENT, _MIN_INFLECTED_AGREEMENT = 0.3, 0.15
# What an answer loses for each factor of e by which it is rarer than the given words. Rare words are many, and their
# vectors are noisy, so one of them often comes nearest by chance.
_RARITY_PENALTY = 0.015
_FORMS_PER_LEMMA = 8
# With fewer letters, a token that has a digit is a number with a clitic or a unit, such as 2010م.
_FEWEST_LETTERS = 3
# A small text keeps its rare words, each of which lies nearest to the words of its few sentences. They are not listed,
# unless the vocabulary is so small that they are among its first rows.
_FEWEST_USES, _ALWAYS_LISTED = 5, 1000


class Query(NamedTuple):
    vector: np.ndarray  # of unit length
    words: list[tuple[str, float]]  # the raw words or phrases in it, with their weights
    own: set[int]  # their rows


class LemmaSearch:
    def __init__(self, vectors: VectorLookup, table: LemmaTable) -> None:
        self._vectors, self._table = vectors, table
        order = np.argsort(table.pair_words, kind="stable")
        lengths = np.bincount(table.pair_words, minlength=len(vectors))
        self._lemmas = Ragged.from_lengths(lengths, table.pair_lemmas[order])

    def rank_each(self, queries: list[Query], topn: int, limit: int | None) -> list[TopRows]:
        """The nearest of the lemmas' commonest forms."""
        rows, index = self._commonest_forms
        limit, depth = None if limit is None else int(rows.searchsorted(limit)), topn + topn // 2 + 5
        rankings = index.rank_each(np.array([query.vector for query in queries]), depth, limit)

        def choose(query: Query, ranking: TopRows) -> TopRows:
            found = zip(rows[ranking[0]].tolist(), ranking[1], strict=True)
            lemmas = {lemma for text, _ in query.words for lemma in self._lemmas_of_text(text)}
            return _columns(islice(self._distinct(found, query, lemmas), topn))

        return [
            _deepening(partial(choose, query), ranking, partial(index.rank, query.vector, limit=limit), depth, topn)
            for query, ranking in zip(queries, rankings, strict=True)
        ]

    def rank_analogy(self, query: Query, index: CosineIndex, topn: int, limit: int | None) -> TopRows:
        """The nearest lemmas, each as the form that fits best, since an offset can change a word's inflection.

        A score is the cosine, less a little for a word that is rarer than all the given ones.
        """
        counts, depth = self._vectors.counts, _FORMS_PER_LEMMA * (topn + 5)
        rarest = min((counts.item(row) for row in query.own), default=1)
        searched = min(limit or len(counts), len(counts))

        def choose(ranking: TopRows) -> TopRows:
            found = self._without_idle_forms(list(zip(*ranking, strict=True)), query)
            scored = [(row, c - _RARITY_PENALTY * log(max(1, rarest / max(1, counts.item(row))))) for row, c in found]
            # A row beyond the ranking could still score as much as the ranking's last cosine.
            floor = ranking[1][-1] if len(ranking[0]) < searched else -inf
            best = sorted((item for item in scored if item[1] >= floor), key=lambda item: -item[1])
            return _columns(islice(self._distinct(best, query, set()), topn))

        rank = partial(index.rank, query.vector, limit=limit)
        return _deepening(choose, rank(depth), rank, depth, topn)

    def _without_idle_forms(self, found: list[tuple[int, float]], query: Query) -> list[tuple[int, float]]:
        """Leave out the forms of the given words, unless the rest of the query leads there.

        So king + woman - man may be queen, in a language where that is a form of king, but not "your king".
        """
        vectors = self._vectors
        rows = np.array([row for row, _ in found], np.intp)
        lemmas, units = self._lemmas.take(rows), unit_rows(take_rows(vectors.stored_rows, rows))
        is_form, is_led_to = np.zeros((2, len(rows)), bool)
        given = unit_rows(vectors[[text for text, _ in query.words]])
        weights, given_lemmas = [w for _, w in query.words], [self._lemmas_of_text(text) for text, _ in query.words]
        total = np.array(weights, np.float32) @ given
        subtracted = {lemma for own, weight in zip(given_lemmas, weights, strict=True) if weight < 0 for lemma in own}
        cancelled = [
            weight > 0 and not subtracted.isdisjoint(own) for own, weight in zip(given_lemmas, weights, strict=True)
        ]
        for own, weight, start, is_cancelled in zip(given_lemmas, weights, given, cancelled, strict=True):
            forms = lemmas.owners[np.isin(lemmas.values, own)]
            least = _MIN_INFLECTED_AGREEMENT if any(cancelled) and not is_cancelled else _MIN_AGREEMENT
            is_form[forms] = True
            if weight > 0:
                [offset] = unit_rows(total - weight * start[None])
                is_led_to[forms] |= unit_rows(units[forms] - start) @ offset >= least
        return [item for item, is_kept in zip(found, is_led_to | ~is_form, strict=True) if is_kept]

    def _distinct(
        self, found: Iterable[tuple[int, float]], query: Query, seen: set[int]
    ) -> Iterator[tuple[int, float]]:
        """The words that share no lemma with an earlier one, or with `seen`. Only a number has numbers near it."""
        vectors = self._vectors
        wants_numbers = not all(_is_word(token) for text, _ in query.words for token in vectors.tokens(text))
        for row, cosine in found:
            if row in query.own or not seen.isdisjoint(lemmas := self._lemmas_of_row(row)):
                continue
            if wants_numbers or _is_word(*vectors.vocabulary.words_at([row])):
                seen.update(lemmas)
                yield row, cosine

    def _lemmas_of_row(self, row: int) -> list[int]:
        offsets = self._lemmas.offsets
        return self._lemmas.values[offsets.item(row) : offsets.item(row + 1)].tolist()  # type: ignore[no-any-return]

    def _lemmas_of_text(self, text: str) -> list[int]:
        vectors, lemmas = self._vectors, []
        for token in vectors.tokens(text):
            if (row := vectors.vocabulary.row(token)) is not None:
                lemmas += self._lemmas_of_row(row)
            elif (row := self._table.vocabulary.row(vectors.unseen_lemma(token, text))) is not None:
                lemmas.append(row)
        return lemmas

    @cached_property
    def _commonest_forms(self) -> tuple[np.ndarray, CosineIndex]:
        """Their rows in order, and an index of those alone. A word with no lemma stands for itself."""
        is_listed = self._lemmas.lengths == 0
        is_listed[self._table.commonest_forms()] = True
        uses = np.bincount(self._table.pair_lemmas, self._table.pair_counts)[self._lemmas.values]
        is_rare = np.bincount(self._lemmas.owners, uses, len(is_listed)) < _FEWEST_USES
        is_listed[_ALWAYS_LISTED:] &= ~(is_rare & (self._lemmas.lengths > 0))[_ALWAYS_LISTED:]
        rows = np.flatnonzero(is_listed)
        return rows, CosineIndex(take_rows(self._vectors.stored_rows, rows))


def _deepening(
    choose: Callable[[TopRows], TopRows], ranking: TopRows, rank: Callable[[int], TopRows], depth: int, topn: int
) -> TopRows:
    """Choose from ever longer rankings, until `topn` rows are chosen or there are no more."""
    while len((chosen := choose(ranking))[0]) < topn and len(ranking[0]) == depth:
        ranking = rank(depth := 4 * depth)
    return chosen


def _columns(found: Iterable[tuple[int, float]]) -> TopRows:
    pairs = list(found)
    return [row for row, _ in pairs], [cosine for _, cosine in pairs]


def _is_word(token: str) -> bool:
    """Whether it is a word or an emoji. Numbers, punctuation, clitics and words with a stray mark attached are not."""
    if token.isalpha() or unicodedata.category(token[0]) == "So":
        return True
    ends = {unicodedata.category(end)[0] for end in (token[0], token[-1])}
    fewest = _FEWEST_LETTERS if any(map(str.isdigit, token)) else 1
    return ends <= {"L", "M", "N"} and sum(map(str.isalpha, token)) >= fewest
