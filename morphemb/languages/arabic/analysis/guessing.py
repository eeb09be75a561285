"""Names, loans and new words: which of their letters are affixes, when the database cannot say.

A guess scores log P(prefix) + log P(stem) + log P(suffix), on the scale of the database's analyses, with which it
competes. A stem's probability comes from its letters, and rises if the corpus also has the stem as a word.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress, count, product
from typing import Any, NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.evidence import HashCounts
from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.encoding import (
    ALPHABET_SIZE,
    LETTER_CODES,
    TANWIN,
    VARIANT_A,
    VARIANT_B,
    EncodedWord,
    EncodedWords,
    best_rows,
    encode_words,
    joined_hashes,
    packed_bits,
    word_hash,
)
from morphemb.languages.arabic.database.tags import affix_label, stem_label, tag_of
from morphemb.languages.candidates import Tag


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
# A name or a loan has a last ى only as a slip for ي, for which the database's analyses pay too.
_LAST_MAQSURA = -1.0


def guessed_tag(prefix: int, suffix: int, rank: int) -> Tag:
    """The tag of a guess, with its likeliest part of speech (rank 0), another, or that of a number (3)."""
    before, after = PREFIXES[prefix].segments, SUFFIXES[suffix].segments
    if after.startswith("ي"):
        order = "adj", "noun", "noun_prop"
    else:
        # A bare word that the database lacks is hardly ever an adjective.
        order = ("noun", "adj", "noun_prop") if after or "ال+" in before else ("noun_prop", "noun", "noun")
    ending = {
        "d3tok": after,
        "form_gen": "f" if after.startswith(("ة", "ية", "ات")) else "m",
        "form_num": "p" if after.startswith(("يين", "ات")) else "s",
        "enc0": "3_poss" if "+" in after else "",
        "cas": "a" if after in ("ا", "يين") else "",
    }
    return tag_of(
        affix_label(Morpheme("", "", {"d3tok": before, "prc0": "Al_det" if "ال+" in before else ""})),
        stem_label(Morpheme("", "", {"pos": (*order, "digit")[rank]})),
        affix_label(Morpheme(after, "", ending)),
    )


class _AffixArrays:
    def __init__(self, affixes: list[Affix]) -> None:
        written, endings = encode_words([a.written for a in affixes]), encode_words([a.lemma_ending for a in affixes])
        self.lengths, self.hashes, self.marks = written.lengths, written.whole_hashes(), written.marks
        self.scores = np.array([affix.score for affix in affixes])
        self.clitics = np.array(["+" in affix.segments for affix in affixes])
        self.articles = np.array(["ال+" in affix.segments for affix in affixes])
        self.ending_hashes = endings.whole_hashes()
        self.ending_letters = np.append(endings.letters, 0)[endings.starts] * endings.lengths

    def fitting(self, typed: EncodedWords, words: np.ndarray, at_end: bool) -> np.ndarray:
        """[word, affix]: whether the word has the affix, spelt just so."""
        words, lengths = words[:, None], typed.lengths[words, None]
        sizes = np.minimum(np.arange(self.lengths.max() + 1), lengths)
        starts = lengths - sizes if at_end else 0 * sizes
        fits = typed.hashes(words, starts, starts + sizes)[:, self.lengths] == self.hashes
        for mask in (VARIANT_A, VARIANT_B):
            fits &= ((typed.marks[mask][words] >> starts) & ((1 << sizes) - 1))[:, self.lengths] == self.marks[mask]
        return np.asarray(fits)


_PREFIXES, _SUFFIXES = _AffixArrays(PREFIXES), _AffixArrays(SUFFIXES)
_ARTICLE_HASH = encode_words(["ال"]).whole_hashes()
# By prefix and suffix. A word with the article has no pronoun.
_FITS = ~(_PREFIXES.articles[:, None] & _SUFFIXES.clitics)
_AFFIX_SCORES = _UNKNOWN + _PREFIXES.scores[:, None] + _SUFFIXES.scores
# Many names always have the article, but none always has a conjunction or a pronoun.
_OPTIONAL = (_PREFIXES.clitics & ~_PREFIXES.articles)[:, None] | _SUFFIXES.clitics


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


def _support(own: Any, others: Any, sizes: Any, optional: Any) -> np.ndarray:
    """Powers of ten gained, or lost, by how often the corpus has a stem (`others`) beside the whole word (`own`)."""
    own = np.maximum(own, 1)
    gain = np.clip(2 + 1.5 * np.log10(np.maximum(others, 1) / own), -2, 3.5)
    # A short stem is often some other word by chance.
    gain = np.minimum(gain, 1.2 * (sizes - 2))
    gain = np.where(others > 0, gain, -1.5 * np.log10(own))
    return np.asarray(np.where(optional, gain, np.maximum(gain, 0)))


def guess(model: np.ndarray, typed: EncodedWords, words: np.ndarray, counts: HashCounts) -> Guesses:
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
    possible = (stops - starts >= _SHORTEST_STEM) & _FITS[prefixes, suffixes]
    words, prefixes, suffixes, starts, stops = (part[possible] for part in (words, prefixes, suffixes, starts, stops))

    first = typed.starts[words]
    scores = _stem_scores(model, typed.letters, first + starts, first + stops, _SUFFIXES.ending_letters[suffixes])
    scores += _SHORTNESS[np.minimum(stops - starts, len(_SHORTNESS) - 1)]
    scores += _AFFIX_SCORES[prefixes, suffixes]
    scores += _LAST_MAQSURA * (typed.marked_end & typed.ends_in("ي"))[words]
    stems = joined_hashes(typed.hashes(words, starts, stops), stops - starts, _SUFFIXES.ending_hashes[suffixes])
    whole = typed.whole_hashes(words)
    others = sum(counts.find(form) * (form != whole) for form in (stems, joined_hashes(_ARTICLE_HASH, 2, stems)))
    support = _support(counts.find(whole), others, stops - starts, _OPTIONAL[prefixes, suffixes])
    best = best_rows(words, scores + support * ((prefixes > 0) | (suffixes > 0)))
    return Guesses(words[best], prefixes[best], suffixes[best], scores[best])


_TANWIN_BITS = packed_bits(TANWIN)


def _longest_of(affixes: list[Affix], pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.format("|".join(sorted({affix.written for affix in affixes}, key=len, reverse=True))))


# A word's longest prefix and suffix decide which others it has.
_PREFIX, _SUFFIX = _longest_of(PREFIXES, "{}"), _longest_of(SUFFIXES, "(?:{})$")


@cache
def _prefixes_of(start: str) -> tuple[int, ...]:
    return tuple(index for index, prefix in enumerate(PREFIXES) if start.startswith(prefix.written))


@cache
def _suffixes_of(end: str, tanwin: bool) -> tuple[int, ...]:
    fits = (end.endswith(suffix.written) and (tanwin or suffix is not _ACCUSATIVE) for suffix in SUFFIXES)
    return tuple(compress(count(), fits))


@cache
def _affix_pairs(prefixes: tuple[int, ...], suffixes: tuple[int, ...]) -> list[tuple[int, int, float, bool]]:
    pairs = [pair for pair in product(prefixes, suffixes) if _FITS[pair]]
    return [(*pair, float(_AFFIX_SCORES[pair]), bool(_OPTIONAL[pair])) for pair in pairs]


@lru_cache(maxsize=50_000)
def _one_support(own: int, others: int, size: int, optional: bool) -> float:
    return float(_support(own, others, size, optional))


class WordGuesser:
    """`guess` for one word at a time. single.py says why."""

    def __init__(self, database: CompiledDatabase, counts: HashCounts) -> None:
        self._model, self._shortness = database.letter_model.ravel().data, _SHORTNESS.tolist()
        self._hashes, self._counts = counts.hashes.data, counts.counts.data

    def _count(self, hashed: int) -> int:
        row = bisect_left(self._hashes, hashed)
        return self._counts[row] if row < len(self._hashes) and self._hashes[row] == hashed else 0

    def _stem_score(self, stem: str) -> float:
        model, total, first, second = self._model, 0.0, 0, 0
        for letter in stem:
            third = LETTER_CODES[letter]
            total += model[(first * ALPHABET_SIZE + second) * ALPHABET_SIZE + third]
            first, second = second, third
        return float(total + model[(first * ALPHABET_SIZE + second) * ALPHABET_SIZE])

    def best(self, word: EncodedWord) -> tuple[int, int, float] | None:
        """The prefix, suffix and score of the best guess, if the word is long enough for one."""
        letters = word.letters.replace("ٱ", "ا")
        start, end = _PREFIX.match(letters), _SUFFIX.search(letters)
        assert start and end
        suffixes = _suffixes_of(end[0], word.marks & _TANWIN_BITS != 0)
        whole = word_hash(letters) if self._hashes else 0
        highest, best = -np.inf, None
        for prefix, suffix, affix_score, optional in _affix_pairs(_prefixes_of(start[0]), suffixes):
            stem = letters[len(PREFIXES[prefix].written) : len(letters) - len(SUFFIXES[suffix].written)]
            if (size := len(stem)) < _SHORTEST_STEM:
                continue
            stem += SUFFIXES[suffix].lemma_ending
            score = self._stem_score(stem) + self._shortness[min(size, len(self._shortness) - 1)] + affix_score
            score = total = score + _LAST_MAQSURA * (letters[-1] == "ى")
            if self._hashes and (prefix or suffix):
                others = sum(self._count(form) for form in map(word_hash, (stem, f"ال{stem}")) if form != whole)
                total += _one_support(self._count(whole), others, size, optional)
            if total > highest:
                highest, best = total, (prefix, suffix, score)
        return best
