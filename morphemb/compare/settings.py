"""The settings of the three experiments. This module is light, so that `--help` is quick.

A list may be given as any collection, as one item, or as text between commas, as on the command line.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from configparser import ConfigParser
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypedDict

from morphemb.embeddings.models.settings import HybridSettings, MorphSettings
from morphemb.embeddings.settings import BILINGUAL_PRESETS, MAX_DIM, PRESETS, CrossLingualSettings, SkipgramSettings
from morphemb.io.options import InputKeywords, ParallelKeywords
from morphemb.runtime.arguments import each_item
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.settings import Setting, Validated, check_names, declared, setting
from nmt.settings import DEFAULT_PRESET
from nmt.settings import PRESETS as TRANSLATOR_PRESETS
from nmt.settings import Settings as TranslatorSettings

Length = tuple[int, int]
Overrides = Mapping[str, Any] | str | Iterable[str]

PAPER_PRESET = "paper"
MAP_WORDS = 6
_MOST_MAP_WORDS = 30
_LARGEST_SEED = 2**32 - 1


class SimilarityRow(NamedTuple):
    label: str
    model: str
    half: bool = False
    lemmas_alone: bool = False


class TranslationRow(NamedTuple):
    """`preset` is None where the user chooses it."""

    label: str
    vectors: str | None = None
    settings: Mapping[str, Any] = {}
    preset: str | None = None


SIMILARITY_ROWS = {
    "word2vec-half": SimilarityRow("word2vec", "word2vec", half=True),
    "word2vec": SimilarityRow("word2vec", "word2vec"),
    "fasttext-half": SimilarityRow("fastText", "fasttext", half=True),
    "fasttext": SimilarityRow("fastText", "fasttext"),
    "morph": SimilarityRow("morph", "morph"),
    "lemma-only": SimilarityRow("lemma alone", "morph", half=True, lemmas_alone=True),
    "hybrid": SimilarityRow("hybrid", "hybrid"),
}
TRANSLATION_ROWS = {
    "random": TranslationRow("random, words"),
    "bpe": TranslationRow("random, BPE", settings={"source_units": "bpe"}),
    "characters": TranslationRow("character CNN", settings={"source_units": "characters"}),
    "word2vec-fixed": TranslationRow("word2vec, fixed", "word2vec", {"freeze": True}),
    "word2vec": TranslationRow("word2vec, trained", "word2vec"),
    "morph-fixed": TranslationRow("morph, fixed", "morph", {"freeze": True}),
    "morph": TranslationRow("morph, trained", "morph"),
    "fasttext-fixed": TranslationRow("fastText, fixed", "fasttext", {"freeze": True}),
    "fasttext": TranslationRow("fastText, trained", "fasttext"),
    "hybrid": TranslationRow("hybrid, trained", "hybrid"),
    "default-random": TranslationRow("default preset, random", preset=DEFAULT_PRESET),
    "default-hybrid": TranslationRow("default preset, hybrid", "hybrid", preset=DEFAULT_PRESET),
}
PAPER_NORMALIZATIONS = ("diacritics", "full")
PAPER_SCHEMES = ("D0", "ATB", "D3")


def _items(value: Any, name: str) -> Iterator[Any]:
    for item in [value] if isinstance(value, str | Integral) else each_item(value, name):
        yield from filter(None, map(str.strip, re.split("[,،]", item))) if isinstance(item, str) else [item]


def _listed(value: Any, name: str, convert: Callable[[Any], Any], example: str) -> tuple[Any, ...]:
    """The distinct items, in the order given."""
    with suppress(TypeError, ValueError):
        if items := tuple(dict.fromkeys(map(convert, _items(value, name)))):
            return items
    raise MorphembError(f"{name} must be a list such as {example}, not {repr(value)[:60]}.")


def _whole(item: Any) -> int:
    return int(str(item))  # which refuses 1.5, True and NaN


def _length(item: Any) -> Length:
    low, high = map(_whole, item.split("-") if isinstance(item, str) else item)
    if not 1 <= low <= high:
        raise ValueError
    return low, high


def _numbers(value: Any, name: str, example: str, lowest: int, highest: int) -> tuple[int, ...]:
    numbers = sorted(_listed(value, name, _whole, example))
    for number in numbers:
        check_range(name, number, lowest, highest)
    return tuple(numbers)


def _choices(value: Any, what: str, known: Iterable[str]) -> tuple[str, ...]:
    """The chosen names, in their usual order."""
    names = list(known)
    wanted = _listed(value, f"{what}s", str.lower, ",".join(names[:2]))
    if unknown := set(wanted).difference(names):
        raise MorphembError(f"There is no {what} {min(unknown)!r}. Choose from {', '.join(names)}.")
    return tuple(name for name in names if name in wanted)


def _words(value: Any) -> tuple[str, ...] | None:
    words = None if value is None else _listed(value, "words", str.strip, "word,word")
    check_range("The number of words on a map", len(words or ()), 0, _MOST_MAP_WORDS)
    return words


def _typed(item: Setting, value: Any) -> Any:
    """Text is read as the setting's type, and stays text if it is not one, for the check to refuse."""
    if isinstance(value, str):
        if item.optional and value.lower() in ("none", "null"):
            return None
        with suppress(KeyError, ValueError):
            value = ConfigParser.BOOLEAN_STATES[value.lower()] if item.type is bool else item.type(value)
    return item.checked(value)


def _overrides(given: Overrides | None, name: str, fixed: Mapping[str, str], *kinds: type[Any]) -> dict[str, Any]:
    """Check settings of `kinds`, given as a dict or as NAME=VALUE. `fixed` names those that another option sets."""
    pairs = given.items() if hasattr(given, "items") else (str(item).split("=") for item in _items(given or (), name))  # type: ignore[union-attr]
    known = {
        key.replace("-", "_"): item
        for kind in kinds
        for item in declared(kind)
        for key in (item.name, item.flag)
        if key
    }
    values: dict[str, Any] = {}
    for pair in pairs:
        if len(pair) != 2:
            raise MorphembError(f"Write {name} as NAME=VALUE,NAME=VALUE, such as epochs=10, not {'='.join(pair)!r}.")
        key, value = str(pair[0]).strip(" -").replace("-", "_"), pair[1]
        if key in fixed:
            raise MorphembError(f"{key} is not a setting here. Choose it with {fixed[key]}.")
        check_names([known[key].name if key in known else key], *kinds)
        if value is not None:
            values[known[key].name] = _typed(known[key], value.strip() if isinstance(value, str) else value)
    return {key: value for key, value in values.items() if value is not None}


@dataclass(frozen=True)
class _PresetChoice(Validated):
    preset: str = setting(PAPER_PRESET, "The preset of `train`.", *PRESETS)


def _vector_overrides(given: Overrides | None) -> dict[str, Any]:
    return _overrides(
        given, "vectors", {"seed": "--seeds"}, SkipgramSettings, MorphSettings, HybridSettings, _PresetChoice
    )


def _rows_setting(rows: Mapping[str, object]) -> Any:
    return setting(None, f"Some of {', '.join(rows)}.", metavar="ROW,...", automatic="all")


def _seeds_setting(*seeds: int) -> Any:
    return setting(seeds, "A run for each of these seeds.", metavar="N,...")


def _words_setting() -> Any:
    return setting(
        None, "Show these with their neighbours.", metavar="WORD,...", automatic=f"{MAP_WORDS} of the test's"
    )


def _overrides_setting(command: str, example: str, automatic: str) -> Any:
    summary = f"Settings of `{command}`, such as {example}."
    return setting(None, summary, metavar="NAME=VALUE,...", automatic=automatic)


@dataclass(frozen=True)
class SimilarityPlan(Validated):
    rows: tuple[str, ...] = _rows_setting(SIMILARITY_ROWS)
    seeds: tuple[int, ...] = _seeds_setting(1)
    vectors: Mapping[str, Any] = _overrides_setting("train", "dim=100 or preset=default", "the paper's")
    words: tuple[str, ...] | None = _words_setting()
    normalizations: tuple[str, ...] | None = setting(None, "The normalisations.", automatic="the paper's two")

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(
            rows=_choices(list(SIMILARITY_ROWS) if self.rows is None else self.rows, "row", SIMILARITY_ROWS),
            seeds=_numbers(self.seeds, "seeds", "1,2,3", 0, _LARGEST_SEED),
            vectors=_vector_overrides(self.vectors),
            words=_words(self.words),
            normalizations=_optional(self.normalizations, "normalizations", PAPER_NORMALIZATIONS),
        )


def _optional(value: Any, name: str, usual: Iterable[str]) -> tuple[str, ...] | None:
    return None if value is None else _listed(value, name, str.strip, ",".join(usual))


@dataclass(frozen=True)
class TranslationPlan(Validated):
    rows: tuple[str, ...] = _rows_setting(TRANSLATION_ROWS)
    seeds: tuple[int, ...] = _seeds_setting(1, 2, 3)
    preset: str = setting("steady", "The translator's preset, for all but the default-* rows.", *TRANSLATOR_PRESETS)
    share_vectors: bool = setting(False, "Give every seed's translator the first seed's vectors, which saves time.")
    vectors: Mapping[str, Any] = _overrides_setting("train", "dim=100 or preset=default", "the paper's")
    translator: Mapping[str, Any] = _overrides_setting("nmt train", "epochs=10", "the preset's")

    def __post_init__(self) -> None:
        super().__post_init__()
        fixed = {"seed": "--seeds", "source_units": "--rows", "freeze": "--rows", "preset": "--preset"}
        vars(self).update(
            rows=_choices(list(TRANSLATION_ROWS) if self.rows is None else self.rows, "row", TRANSLATION_ROWS),
            seeds=_numbers(self.seeds, "seeds", "1,2,3", 0, _LARGEST_SEED),
            vectors=_vector_overrides(self.vectors),
            translator=_overrides(self.translator, "translator", fixed, TranslatorSettings),
        )


@dataclass(frozen=True)
class BilingualPlan(Validated):
    presets: tuple[str, ...] = setting(
        (PAPER_PRESET, "default"),
        "Presets of `train bilbowa`; default runs at the largest size only.",
        metavar="NAME,...",
    )
    dims: tuple[int, ...] = setting((100, 200, 300), "The sizes of the vectors.", metavar="N,...")
    lengths: tuple[Length, ...] = setting(
        ((5, 10), (17, 80)), "Ranges of tokens on both sides of a pair.", metavar="N-N,..."
    )
    schemes: tuple[str, ...] | None = setting(
        None, "Segmentation schemes for the source.", metavar="NAME,...", automatic=",".join(PAPER_SCHEMES)
    )
    pairs: int = setting(24_000, "Most pairs of each length that tie the languages together.", 1, 10**12)
    keep_stop_words: bool = setting(False, "Keep the stop words, which the paper drops.")
    seeds: tuple[int, ...] = _seeds_setting(1)
    vectors: Mapping[str, Any] = _overrides_setting("train bilbowa", "epochs=10", "the preset's")
    words: tuple[str, ...] | None = _words_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        fixed = {"seed": "--seeds", "dim": "--dims", "preset": "--presets"}
        fixed |= dict.fromkeys(("min_length", "max_length"), "--lengths")
        vars(self).update(
            presets=_choices(self.presets, "preset", reversed(list(BILINGUAL_PRESETS))),
            dims=_numbers(self.dims, "dims", "100,300", 1, MAX_DIM),
            lengths=tuple(sorted(_listed(self.lengths, "lengths", _length, "5-10,17-80"))),
            schemes=_optional(self.schemes, "schemes", PAPER_SCHEMES),
            seeds=_numbers(self.seeds, "seeds", "1,2,3", 0, _LARGEST_SEED),
            vectors=_overrides(self.vectors, "vectors", fixed, SkipgramSettings, CrossLingualSettings),
            words=_words(self.words),
        )


class _SharedKeywords(TypedDict, total=False):
    seeds: Iterable[int] | int | None
    vectors: Overrides | None


class SimilarityPlanKeywords(_SharedKeywords, InputKeywords, total=False):
    rows: Iterable[str] | None
    words: Iterable[str] | None
    normalizations: Iterable[str] | None


class TranslationPlanKeywords(_SharedKeywords, ParallelKeywords, total=False):
    rows: Iterable[str] | None
    preset: str | None
    share_vectors: bool | None
    translator: Overrides | None


class BilingualPlanKeywords(_SharedKeywords, ParallelKeywords, total=False):
    presets: Iterable[str] | None
    dims: Iterable[int] | int | None
    lengths: Iterable[Length] | str | None
    schemes: Iterable[str] | None
    pairs: int | None
    keep_stop_words: bool | None
    words: Iterable[str] | None
