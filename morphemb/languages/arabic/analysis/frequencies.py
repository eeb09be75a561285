"""Lemma frequencies for a database that has none, estimated from unlabelled text by expectation-maximisation.

A word's count is shared among its analyses in proportion to their probabilities. The shares are summed by lemma, which
changes the probabilities, and so on. A lemma's unambiguous forms thus settle its ambiguous ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.analysis.evidence import HashCounts
from morphemb.languages.arabic.analysis.matching import Pairs, matches
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.encoding import encode_words
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA
from morphemb.languages.arabic.script import strip_diacritics

_COMMONEST_WORDS = 100_000
_ROUNDS = 3
_BILLION = 1e9
# A word may have none of its analyses, as a name has. That possibility has this score.
_UNKNOWN_WORD = -7.0
# Words added to a text's length, so that a lemma seen once in a short text does not seem common.
_PRIOR_WORDS = 20_000


def _gains(per_billion: np.ndarray) -> np.ndarray:
    """What a lemma's score gains over that of an unseen one."""
    return np.asarray(np.log10(1 + per_billion / _BILLION / 10**UNSEEN_LEMMA))


def count_lemmas(
    database: CompiledDatabase, words: Sequence[str], counts: np.ndarray, omissions: OmissionCosts
) -> HashCounts:
    rows = np.argsort(-counts, kind="stable")[:_COMMONEST_WORDS]
    typed = encode_words([strip_diacritics(words[row]) for row in rows.tolist()])
    found = matches(database, typed, np.flatnonzero(typed.arabic), omissions, Pairs.BEST)
    lemma_hashes, lemmas = np.unique(database.lemma_hashes[found.stems], return_inverse=True)
    weights = counts[rows][found.words] * _BILLION / (counts.sum() + _PRIOR_WORDS)
    per_billion = np.zeros(len(lemma_hashes))
    for _ in range(_ROUNDS):
        chances = 10 ** (found.scores + _gains(per_billion)[lemmas])
        shares = chances / (np.bincount(found.words, chances)[found.words] + 10**_UNKNOWN_WORD)
        # The hash 0 marks a lemma that has a frequency already.
        per_billion = np.bincount(lemmas, shares * weights, len(lemma_hashes)) * (lemma_hashes != 0)
    seen = per_billion >= 1
    return HashCounts.summed(lemma_hashes[seen], per_billion[seen])


def with_frequencies(database: CompiledDatabase, lemmas: HashCounts) -> CompiledDatabase:
    if not (lemmas and len(database.lemma_hashes)):
        return database
    scores = database.stems.scores + _gains(lemmas.find(database.lemma_hashes)).astype(np.float32)
    return replace(database, stems=replace(database.stems, scores=scores))
