"""What a chosen analysis says of a word: its lemma, root, tag and tokens."""

import threading
from collections.abc import Sequence

import numpy as np

from morphemb.languages.analyzer import Analyses
from morphemb.languages.arabic.analysis.choices import GUESS, NO_ANALYSIS, NUMBER
from morphemb.languages.arabic.analysis.guessing import PREFIXES, SUFFIXES, guessed_tag
from morphemb.languages.arabic.analysis.patterns import pattern_of
from morphemb.languages.arabic.analysis.respelling import unstretched
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.priors import VERB_KINDS, StemKind
from morphemb.languages.arabic.database.tags import tag_of
from morphemb.languages.arabic.script import bare, strip_diacritics, tidy_vocalization
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import SCHEMES, Scheme, Splits
from morphemb.languages.arabic.segmentation.splitting import segment
from morphemb.languages.candidates import Details, Tag

_SUN_LETTERS = "تثدذرزسشصضطظلن"
_AFFIX_PLACES = np.array([0, 1 << 16, 1])


class TagTable(dict[int, int]):
    """Numbers the tags as they are first met. A key is a stem's label or kind of guess, a prefix and a suffix."""

    def __init__(self, database: CompiledDatabase) -> None:
        self._database, self._lock = database, threading.Lock()
        self._labels = np.append(database.stems.label_ids, np.arange(NUMBER, 0)).astype(np.int64) << 32
        self.tags: list[Tag] = []
        self._by_tag: dict[Tag, int] = {}

    def ids(self, morphemes: np.ndarray) -> np.ndarray:
        keys = self._labels[morphemes[:, 0]] + morphemes @ _AFFIX_PLACES
        return np.fromiter(map(self.__getitem__, keys.tolist()), np.int32, len(keys))

    def __missing__(self, key: int) -> int:
        label, prefix, suffix, database = key >> 32, key >> 16 & 0xFFFF, key & 0xFFFF, self._database
        if label >= 0:
            before, after = database.prefixes.label_of(prefix), database.suffixes.label_of(suffix)
            tag = tag_of(before, database.stems.labels[label], after)
        else:
            tag = Tag("X") if label == NO_ANALYSIS else guessed_tag(prefix, suffix, GUESS - label)
        with self._lock:
            if tag not in self._by_tag:
                self._by_tag[tag] = len(self.tags)
                self.tags.append(tag)
            self[key] = self._by_tag[tag]
        return self[key]


class Writer:
    """Its methods take words, and for each a stem, a prefix and a suffix."""

    def __init__(self, database: CompiledDatabase, style: OutputStyle) -> None:
        self._database, self._style = database, style
        # A guess has the id -1, as the lists of lemmas and roots end with an empty one.
        self._lemma_ids = np.append(database.lemma_ids, np.full(-NUMBER, -1))

    def lemma_ids(self, morphemes: np.ndarray) -> list[int]:
        ids: list[int] = self._lemma_ids[morphemes[:, 0]].tolist()
        return ids

    def lemmas(self, ids: list[int], guessed: dict[int, str], vocalized: bool) -> list[str]:
        lemmas = list(map((self._database.vocalized_lemmas if vocalized else self._database.lemmas).__getitem__, ids))
        for row, lemma in guessed.items():
            lemmas[row] = lemma
        return lemmas

    def analyses(self, words: Sequence[str], morphemes: np.ndarray) -> Analyses:
        ids, style = self.lemma_ids(morphemes), self._style
        lemmas = self.lemmas(ids, guessed_lemmas(words, morphemes, ids), style.vocalizes_lemmas)
        forms = list(map(self._tokens, words, zip(*morphemes.T.tolist(), strict=True))) if style.rewrites else None
        return Analyses(lemmas, list(map(self._database.roots.__getitem__, ids)), [lemma >= 0 for lemma in ids], forms)

    def details(self, word: str, choice: Sequence[int]) -> Details:
        stem, database = choice[0], self._database
        pieces = tuple(self._segmented(word, choice, SCHEMES["D3"]).replace("+", "").split())
        if stem < 0:
            return Details("", "", pieces)
        pattern = pattern_of(database.stems.spellings[stem], database.roots[database.lemma_ids[stem]])
        return Details(pattern, tidy_vocalization(self._spelling(choice)), pieces)

    def _spelling(self, choice: Sequence[int]) -> str:
        (stem, prefix, suffix), database = choice, self._database
        middle = database.stems.spellings[stem]
        if database.prefixes.segments[prefix].endswith("ال+_") and middle[0] in _SUN_LETTERS:
            middle = f"{middle[0]}\u0651{middle[1:]}"
        return database.prefixes.spellings[prefix] + middle + database.suffixes.spellings[suffix]

    def _tokens(self, word: str, choice: Sequence[int]) -> str:
        """The word's tokens in this style, joined by spaces."""
        scheme = self._style.scheme
        if (scheme.diacritizes or self._style.restores_spelling) and choice[0] >= 0:
            word = (tidy_vocalization if scheme.diacritizes else bare)(self._spelling(choice))
        return self._segmented(word, choice, scheme)

    def _segmented(self, word: str, choice: Sequence[int], scheme: Scheme) -> str:
        (stem, prefix, suffix), database = choice, self._database
        if stem >= 0:
            after = database.suffixes.segments[suffix]
            d3 = database.prefixes.segments[prefix] + database.stems.segments[stem] + after
        elif prefix or suffix:
            after = SUFFIXES[suffix].segments
            d3 = PREFIXES[prefix].segments + _guessed_stem(unstretched(strip_diacritics(word)), prefix, suffix) + after
        else:
            return word
        if (
            after
            and Splits.ENDING in scheme.splits
            and (ending := after.partition("_+")[0]) in ENDINGS
            and (stem < 0 or database.kinds.data[stem] not in (*VERB_KINDS, StemKind.FUNCTION_WORD))
        ):
            return segment(word, d3, scheme, ending)
        return segment(word, d3, scheme) if "+" in d3 else word


def _guessed_stem(letters: str, prefix: int, suffix: int) -> str:
    return letters[len(PREFIXES[prefix].written) : len(letters) - len(SUFFIXES[suffix].written)]


def guessed_lemmas(words: Sequence[str], morphemes: np.ndarray, ids: list[int]) -> dict[int, str]:
    """By row, for the guesses that are not the word itself."""
    if -1 not in ids:
        return {}
    rows = np.flatnonzero(morphemes[:, 0] <= GUESS)
    typed = list(map(words.__getitem__, rows.tolist()))
    plain = unstretched(strip_diacritics("\n".join(typed))).split("\n") if typed else []
    return {
        row: _guessed_stem(letters, prefix, suffix) + SUFFIXES[suffix].lemma_ending
        for row, word, letters, prefix, suffix in zip(
            rows.tolist(), typed, plain, *morphemes[rows, 1:].T.tolist(), strict=True
        )
        if prefix or suffix or (letters != word and unstretched(word) != word)
    }
