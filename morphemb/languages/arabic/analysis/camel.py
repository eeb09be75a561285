"""Lemmas and clitics from a camel-tools database, chosen for each word without its context."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from morphemb.languages.analyzer import Readings, Style
from morphemb.languages.arabic.analysis.evidence import Evidence, Habits
from morphemb.languages.arabic.analysis.guessing import PREFIXES, SUFFIXES, Guesses, guess
from morphemb.languages.arabic.analysis.matching import Candidates, best_analyses
from morphemb.languages.arabic.database.lexicon import Lexicon
from morphemb.languages.arabic.database.priors import Kind
from morphemb.languages.arabic.database.spelling import Spellings, spell
from morphemb.languages.arabic.script import bare, strip_diacritics, tidy_vocalization
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import Part
from morphemb.languages.arabic.segmentation.splitting import segment

# Small enough to stay in the cache, and large enough for NumPy to run mostly without the interpreter's lock.
_BATCH = 16_384
# No guess scores higher, so better analyses need no rival.
_DOUBTFUL = -6.0
_DIACRITIC_ALLOWANCE = 1.5
_SUN_LETTERS = "تثدذرزسشصضطظلن"


@dataclass(frozen=True)
class _Batch:
    words: Sequence[str]
    typed: Spellings
    best: Candidates
    # Each word's best score, or minus infinity.
    scores: np.ndarray

    @property
    def doubtful(self) -> np.ndarray:
        return np.flatnonzero(self.typed.arabic & (self.scores < _DOUBTFUL))


class DatabaseAnalyzer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def analyze(
        self, words: Sequence[str], style: Style, evidence: Evidence, counts: np.ndarray | None, threads: int
    ) -> Readings:
        """With counts, the evidence is learnt from the words themselves."""
        pieces = [words[start : start + _BATCH] for start in range(0, max(len(words), 1), _BATCH)]
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if threads > 1 and len(pieces) > 1 else map
            spellings = list(each(spell, pieces))
            habits = evidence.habits if counts is None else _learn_habits(spellings, counts)
            batches = list(each(self._match, pieces, spellings, [habits] * len(pieces)))
            if counts is not None:
                evidence = _learn_words(batches, counts, habits)
            parts = list(each(lambda batch: self._read(batch, style, evidence), batches))
        return Readings(
            lemmas=np.concatenate([part.lemmas for part in parts]),
            roots=np.concatenate([part.roots for part in parts]),
            analyzed=np.concatenate([part.analyzed for part in parts]),
            forms=[form for part in parts for form in part.forms or ()] if style.rewrites else None,
            evidence=None if counts is None else evidence,
        )

    def _match(self, words: Sequence[str], typed: Spellings, habits: Habits) -> _Batch:
        best = best_analyses(self._lexicon, typed, habits)
        scores = np.full(len(words), -np.inf)
        # Diacritics choose among analyses, but the databases have too many odd ones to give up on a word for them.
        scores[best.words] = best.scores + _DIACRITIC_ALLOWANCE * typed.vocalized[best.words]
        return _Batch(words, typed, best, scores)

    def _read(self, batch: _Batch, style: Style, evidence: Evidence) -> Readings:
        lexicon = self._lexicon
        readings = Readings.blank(len(batch.words), list(batch.words) if style.rewrites else None)
        guesses = guess(lexicon.letter_model, batch.typed, batch.doubtful, evidence)
        wins = guesses.scores > batch.scores[guesses.words]
        readings.analyzed[batch.best.words] = True
        readings.analyzed[guesses.words[wins]] = False

        best = batch.best.take(readings.analyzed[batch.best.words])
        lemma_ids = lexicon.lemma_ids[best.stems]
        readings.lemmas[best.words] = (lexicon.vocalized_lemmas if style.vocalizes_lemmas else lexicon.lemmas)[
            lemma_ids
        ]
        readings.roots[best.words] = lexicon.roots[lemma_ids]
        if readings.forms is not None:
            self._rewrite(readings.forms, best, style)
        _apply_guesses(readings, batch.words, guesses, wins & (guesses.prefixes + guesses.suffixes > 0), style)
        return readings

    def _rewrite(self, forms: list[str], best: Candidates, style: Style) -> None:
        prefixes, stems, suffixes = self._lexicon.prefixes, self._lexicon.stems, self._lexicon.suffixes
        scheme = style.scheme
        nominal = ~np.isin(self._lexicon.kinds[best.stems], (Kind.VERB, Kind.FUNCTION_WORD))
        columns = (best.words, best.prefixes, best.stems, best.suffixes, nominal & (Part.ENDING in scheme.splits))
        for word, prefix, stem, suffix, splits_ending in zip(*(column.tolist() for column in columns), strict=True):
            before, after = prefixes.segments[prefix], suffixes.segments[suffix]
            if scheme.diacritizes or style.restores_spelling:
                middle = stems.spellings[stem]
                if before.endswith("ال+_") and middle[0] in _SUN_LETTERS:
                    middle = f"{middle[0]}\u0651{middle[1:]}"
                spelling = prefixes.spellings[prefix] + middle + suffixes.spellings[suffix]
                forms[word] = tidy_vocalization(spelling) if scheme.diacritizes else bare(spelling)
            d3 = before + stems.segments[stem] + after
            if "+" in d3 or splits_ending:
                forms[word] = segment(forms[word], d3, scheme, _ending(after) if splits_ending else "")


def _ending(suffix_segments: str) -> str:
    ending = suffix_segments.partition("_+")[0]
    return ending if ending in ENDINGS else ""


def _apply_guesses(
    readings: Readings, words: Sequence[str], guesses: Guesses, chosen: np.ndarray, style: Style
) -> None:
    rows, lemmas = guesses.words[chosen].tolist(), []
    affixes = zip(guesses.prefixes[chosen].tolist(), guesses.suffixes[chosen].tolist(), strict=True)
    plain = strip_diacritics("\n".join([words[row] for row in rows])).split()
    for row, letters, (prefix_index, suffix_index) in zip(rows, plain, affixes, strict=True):
        prefix, suffix = PREFIXES[prefix_index], SUFFIXES[suffix_index]
        stem = letters[len(prefix.written) : len(letters) - len(suffix.written)]
        lemmas.append(stem + suffix.lemma_ending)
        if readings.forms is not None:
            ending = _ending(suffix.segments) if Part.ENDING in style.scheme.splits else ""
            readings.forms[row] = segment(words[row], prefix.segments + stem + suffix.segments, style.scheme, ending)
    readings.lemmas[rows] = lemmas


def _learn_habits(spellings: list[Spellings], counts: np.ndarray) -> Habits:
    kinds = np.concatenate([(typed.arabic, typed.hamza, typed.maqsura) for typed in spellings], axis=1)
    return Habits.of_text(*(int(counts[chosen].sum()) for chosen in kinds))


def _learn_words(batches: list[_Batch], counts: np.ndarray, habits: Habits) -> Evidence:
    hashes = np.concatenate([batch.typed.whole_hashes(batch.doubtful) for batch in batches])
    rows = np.concatenate([batch.doubtful + index * _BATCH for index, batch in enumerate(batches)])
    distinct, owners = np.unique(hashes, return_inverse=True)
    return Evidence(habits, distinct, np.bincount(owners, counts[rows], len(distinct)).astype(np.int64))
