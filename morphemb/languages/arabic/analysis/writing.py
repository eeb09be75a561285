"""What a chosen analysis says of a word: its lemma, root, tag and tokens."""

import threading
from collections.abc import Sequence
from operator import itemgetter

from morphemb.languages.analyzer import Analyses
from morphemb.languages.arabic.analysis.choices import GUESS, NO_ANALYSIS, Choice
from morphemb.languages.arabic.analysis.guessing import PREFIXES, SUFFIXES, guessed_tag
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.priors import StemKind
from morphemb.languages.arabic.database.roots import pattern_of
from morphemb.languages.arabic.database.tags import tag_of
from morphemb.languages.arabic.script import bare, strip_diacritics, tidy_vocalization
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import SCHEMES, Scheme, Splits
from morphemb.languages.arabic.segmentation.splitting import segment
from morphemb.languages.candidates import Details, Tag

_SUN_LETTERS = "تثدذرزسشصضطظلن"
_stem_of = itemgetter(0)


class TagTable:
    """Numbers the tags as they are first met."""

    def __init__(self, database: CompiledDatabase) -> None:
        self._database, self._lock = database, threading.Lock()
        self.tags: list[Tag] = []
        self._by_tag: dict[Tag, int] = {}
        self._by_key: dict[tuple[int, int, int], int] = {}

    def ids(self, choices: Sequence[Choice]) -> list[int]:
        labels, known = self._database.stems.label_ids.data, self._by_key
        keys = [(labels[stem] if stem >= 0 else stem, prefix, suffix) for stem, prefix, suffix, _ in choices]
        return [known[key] if key in known else self._add(key) for key in keys]

    def _add(self, key: tuple[int, int, int]) -> int:
        (label, prefix, suffix), database = key, self._database
        if label >= 0:
            before, after = database.prefixes.label_of(prefix), database.suffixes.label_of(suffix)
            tag = tag_of(before, database.stems.labels[label], after)
        else:
            tag = Tag("X") if label == NO_ANALYSIS else guessed_tag(prefix, suffix, GUESS - label)
        with self._lock:
            if tag not in self._by_tag:
                self._by_tag[tag] = len(self.tags)
                self.tags.append(tag)
            self._by_key[key] = self._by_tag[tag]
        return self._by_key[key]


class Writer:
    """Each method takes words, as they were analysed, and a choice for each."""

    def __init__(self, database: CompiledDatabase, style: OutputStyle) -> None:
        self._database, self._style = database, style

    def lemma_ids(self, choices: Sequence[Choice]) -> list[int]:
        """-1 stands for none, as the lists of lemmas and roots end with an empty one."""
        ids = self._database.lemma_ids.data
        return [ids[stem] if stem >= 0 else -1 for stem in map(_stem_of, choices)]

    def lemmas(self, words: Sequence[str], choices: Sequence[Choice], ids: list[int], vocalized: bool) -> list[str]:
        known = self._database.vocalized_lemmas if vocalized else self._database.lemmas
        return [
            known[lemma] or _guessed_lemma(word, choice)
            for word, choice, lemma in zip(words, choices, ids, strict=True)
        ]

    def analyses(self, words: Sequence[str], choices: Sequence[Choice]) -> Analyses:
        ids, style = self.lemma_ids(choices), self._style
        lemmas, roots = self.lemmas(words, choices, ids, style.vocalizes_lemmas), self._database.roots
        forms = list(map(self._tokens, words, choices)) if style.rewrites else None
        return Analyses(lemmas, list(map(roots.__getitem__, ids)), [lemma >= 0 for lemma in ids], forms)

    def details(self, word: str, choice: Choice) -> Details:
        stem, database = choice[0], self._database
        pieces = tuple(self._segmented(word, choice, SCHEMES["D3"]).replace("+", "").split())
        if stem < 0:
            return Details("", "", pieces)
        pattern = pattern_of(database.stems.spellings[stem], database.roots[database.lemma_ids[stem]])
        return Details(pattern, tidy_vocalization(self._spelling(choice)), pieces)

    def _spelling(self, choice: Choice) -> str:
        (stem, prefix, suffix, _), database = choice, self._database
        middle = database.stems.spellings[stem]
        if database.prefixes.segments[prefix].endswith("ال+_") and middle[0] in _SUN_LETTERS:
            middle = f"{middle[0]}\u0651{middle[1:]}"
        return database.prefixes.spellings[prefix] + middle + database.suffixes.spellings[suffix]

    def _tokens(self, word: str, choice: Choice) -> str:
        """The word's tokens in this style, joined by spaces."""
        scheme = self._style.scheme
        if (scheme.diacritizes or self._style.restores_spelling) and choice[0] >= 0:
            word = (tidy_vocalization if scheme.diacritizes else bare)(self._spelling(choice))
        return self._segmented(word, choice, scheme)

    def _segmented(self, word: str, choice: Choice, scheme: Scheme) -> str:
        (stem, prefix, suffix, _), database = choice, self._database
        if stem >= 0:
            after = database.suffixes.segments[suffix]
            d3 = database.prefixes.segments[prefix] + database.stems.segments[stem] + after
        elif prefix or suffix:
            after = SUFFIXES[suffix].segments
            d3 = PREFIXES[prefix].segments + _guessed_stem(word, prefix, suffix) + after
        else:
            return word
        if (
            after
            and Splits.ENDING in scheme.splits
            and (ending := after.partition("_+")[0]) in ENDINGS
            and (stem < 0 or database.kinds.data[stem] not in (StemKind.VERB, StemKind.FUNCTION_WORD))
        ):
            return segment(word, d3, scheme, ending)
        return segment(word, d3, scheme) if "+" in d3 else word


def _guessed_stem(word: str, prefix: int, suffix: int) -> str:
    letters = strip_diacritics(word)
    return letters[len(PREFIXES[prefix].written) : len(letters) - len(SUFFIXES[suffix].written)]


def _guessed_lemma(word: str, choice: Choice) -> str:
    _, prefix, suffix, _ = choice
    return _guessed_stem(word, prefix, suffix) + SUFFIXES[suffix].lemma_ending if prefix or suffix else ""
