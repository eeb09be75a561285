"""Names, loans and new words: which of their letters are affixes, when the database cannot say.

A guess scores log P(prefix) + log P(stem) + log P(suffix), on the scale of the database's analyses, with which it
competes. A stem's probability comes from its letters, and rises if the corpus also has the stem as a word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.evidence import Evidence
from morphemb.languages.arabic.database.spelling import (
    ALPHABET_SIZE,
    TANWIN,
    VARIANT_A,
    VARIANT_B,
    Spellings,
    best_rows,
    joined_hashes,
    spell,
)


class Affix(NamedTuple):
    written: str
    segments: str
    score: float
    # The letter that the lemma has in a suffix's place.
    lemma_ending: str = ""


_CONJUNCTIONS = {"": 0.0, "و": -0.9, "ف": -3.0}
_PARTICLES = [
    Affix("", "", 0.0),
    Affix("ب", "ب+_", -1.6),
    Affix("ل", "ل+_", -1.4),
    Affix("ك", "ك+_", -3.2),
    Affix("ال", "ال+_", 0.0),
    Affix("بال", "ب+_ال+_", -1.2),
    Affix("لل", "ل+_ال+_", -1.0),
    Affix("كال", "ك+_ال+_", -2.8),
]
PREFIXES = [
    Affix(
        conjunction + particle.written, (conjunction and f"{conjunction}+_") + particle.segments, score + particle.score
    )
    for conjunction, score in _CONJUNCTIONS.items()
    for particle in _PARTICLES
]
_ACCUSATIVE = Affix("ا", "ا", 0.0)
SUFFIXES = [
    Affix("", "", 0.0),
    _ACCUSATIVE,
    Affix("ية", "ية", 0.0, "ي"),
    Affix("يين", "يين", -0.8, "ي"),
    Affix("ات", "ات", -1.2),
    Affix("ات", "ات", -1.0, "ة"),
    *(Affix(pronoun, f"_+{pronoun}", -2.0) for pronoun in ("ها", "هم")),
    Affix("ه", "_+ه", -2.5),
    *(Affix(f"ت{pronoun}", f"ة_+{pronoun}", -2.0, "ة") for pronoun in ("ها", "هم")),
    Affix("ته", "ة_+ه", -2.5, "ة"),
    *(Affix(f"ات{pronoun}", f"ات_+{pronoun}", -3.0) for pronoun in ("ه", "ها", "هم")),
]
_SHORTEST_STEM = 3
# The share of running text that a database lacks.
_UNKNOWN = -2.6
# By a stem's length. Most short strings that look like words are words that the database has.
_SHORTNESS = np.array([0, 0, 0, -1.4, -0.7, -0.2, 0])
_SMOOTHING = 200


class _Columns:
    def __init__(self, affixes: list[Affix]) -> None:
        written, endings = spell([a.written for a in affixes]), spell([a.lemma_ending for a in affixes])
        self.lengths, self.hashes, self.marks = written.lengths, written.whole_hashes(), written.marks
        self.scores = np.array([affix.score for affix in affixes])
        self.clitics = np.array(["+" in affix.segments for affix in affixes])
        self.articles = np.array(["ال+" in affix.segments for affix in affixes])
        self.ending_hashes = endings.whole_hashes()
        self.ending_letters = np.append(endings.letters, 0)[endings.starts] * endings.lengths

    def fitting(self, typed: Spellings, words: np.ndarray, at_end: bool) -> np.ndarray:
        """[word, affix]: whether the word has the affix, spelt just so."""
        words, lengths = words[:, None], typed.lengths[words, None]
        sizes = np.minimum(np.arange(self.lengths.max() + 1), lengths)
        starts = lengths - sizes if at_end else 0 * sizes
        fits = typed.hashes(words, starts, starts + sizes)[:, self.lengths] == self.hashes
        for mask in (VARIANT_A, VARIANT_B):
            fits &= ((typed.marks[mask][words] >> starts) & ((1 << sizes) - 1))[:, self.lengths] == self.marks[mask]
        return np.asarray(fits)


_PREFIXES, _SUFFIXES = _Columns(PREFIXES), _Columns(SUFFIXES)
_ARTICLE_HASH = spell(["ال"]).whole_hashes()


def letter_model(words: Sequence[str]) -> np.ndarray:
    """log10 P(letter | the two before it), where 0 is the edge of the word."""
    spelled = spell(words)
    edges = np.repeat(np.append(spelled.starts, len(spelled.letters)), 2)
    codes = np.insert(spelled.letters, edges, 0)
    triples = np.zeros((ALPHABET_SIZE,) * 3)
    np.add.at(triples, (codes[:-2], codes[1:-1], codes[2:]), 1)
    triples[:, 0, 0] = 0
    probabilities = np.full(ALPHABET_SIZE, 1 / ALPHABET_SIZE)
    for table in (triples.sum(axis=(0, 1)), triples.sum(axis=0), triples):
        probabilities = (table + _SMOOTHING * probabilities) / (table.sum(axis=-1, keepdims=True) + _SMOOTHING)
    # In steps that add up exactly, so that a word's score does not depend on the words before it.
    return np.asarray(np.round(np.log10(probabilities) * 256) / 256, np.float32)


@dataclass(frozen=True)
class Guesses:
    words: np.ndarray
    prefixes: np.ndarray  # into PREFIXES
    suffixes: np.ndarray
    scores: np.ndarray


def _stem_scores(
    model: np.ndarray, letters: np.ndarray, start: np.ndarray, stop: np.ndarray, ending: np.ndarray
) -> np.ndarray:
    running = np.concatenate([np.zeros(3), np.cumsum(model[letters[:-2], letters[1:-1], letters[2:]], dtype=float)])
    first, second, next_to_last, last = letters[start], letters[start + 1], letters[stop - 2], letters[stop - 1]
    scores = model[0, 0, first] + model[0, first, second] + (running[stop] - running[start + 2])
    return np.asarray(scores + model[next_to_last, last, ending] + (ending > 0) * model[last, ending, 0])


def _support(
    evidence: Evidence, whole: np.ndarray, stems: np.ndarray, sizes: np.ndarray, optional: np.ndarray
) -> np.ndarray:
    """Powers of ten gained, or lost, by how often the corpus has each stem beside how often it has the whole word."""
    own = np.maximum(evidence.count(whole), 1)
    forms = stems, joined_hashes(_ARTICLE_HASH, 2, stems)
    others = sum(evidence.count(form) * (form != whole) for form in forms)
    gain = np.clip(2 + 1.5 * np.log10(np.maximum(others, 1) / own), -2, 3.5)
    # A short stem is often some other word by chance.
    gain = np.minimum(gain, 1.2 * (sizes - 2))
    gain = np.where(others > 0, gain, -1.5 * np.log10(own))
    return np.asarray(np.where(optional, gain, np.maximum(gain, 0)))


def guess(model: np.ndarray, typed: Spellings, words: np.ndarray, evidence: Evidence) -> Guesses:
    """The best guess for each word that is long enough for one."""
    if not len(words):
        return Guesses(words, words, words, np.zeros(0))
    has_suffix = _SUFFIXES.fitting(typed, words, at_end=True)
    # Names end in alef too: only tanwin shows that it is a case ending.
    has_suffix[:, SUFFIXES.index(_ACCUSATIVE)] &= typed.marks[TANWIN][words] != 0
    owners, prefixes = np.nonzero(_PREFIXES.fitting(typed, words, at_end=False))
    pairs, suffixes = np.nonzero(has_suffix[owners])
    words, prefixes = words[owners[pairs]], prefixes[pairs]
    starts, stops = _PREFIXES.lengths[prefixes], typed.lengths[words] - _SUFFIXES.lengths[suffixes]
    possible = (stops - starts >= _SHORTEST_STEM) & ~(_PREFIXES.articles[prefixes] & _SUFFIXES.clitics[suffixes])
    words, prefixes, suffixes, starts, stops = (part[possible] for part in (words, prefixes, suffixes, starts, stops))

    first = typed.starts[words]
    scores = _stem_scores(model, typed.letters, first + starts, first + stops, _SUFFIXES.ending_letters[suffixes])
    scores += _SHORTNESS[np.minimum(stops - starts, len(_SHORTNESS) - 1)]
    scores += _UNKNOWN + _PREFIXES.scores[prefixes] + _SUFFIXES.scores[suffixes]
    stems = joined_hashes(typed.hashes(words, starts, stops), stops - starts, _SUFFIXES.ending_hashes[suffixes])
    # Many names always have the article, but none always has a conjunction or a pronoun.
    optional = (_PREFIXES.clitics[prefixes] & ~_PREFIXES.articles[prefixes]) | _SUFFIXES.clitics[suffixes]
    support = _support(evidence, typed.hashes(words, 0, typed.lengths[words]), stems, stops - starts, optional)
    best = best_rows(words, scores + support * ((prefixes > 0) | (suffixes > 0)))
    return Guesses(words[best], prefixes[best], suffixes[best], scores[best])
