"""A database compiled to arrays, which load in milliseconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from morphemb.languages.arabic.analysis.guessing import letter_model
from morphemb.languages.arabic.database import priors
from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.corrections import corrected_stems
from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.languages.arabic.database.priors import Kind
from morphemb.languages.arabic.database.spelling import fold, spell
from morphemb.languages.arabic.script import bare

# Carries the diacritics that a suffix puts on the stem's last letter.
_CARRIER = "ب"


def _pack(strings: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def _unpack(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")


@dataclass(frozen=True)
class Table:
    """Prefixes, suffixes or stems. The rows with the key that hashes to hashes[k] are offsets[k]:offsets[k + 1]."""

    hashes: np.ndarray
    offsets: np.ndarray
    longest: np.ndarray
    categories: np.ndarray
    marks: np.ndarray
    scores: np.ndarray  # of a stem; of an affix, for each kind of stem
    packed_spellings: np.ndarray
    packed_segments: np.ndarray

    @cached_property
    def spellings(self) -> list[str]:
        """With diacritics."""
        return _unpack(self.packed_spellings)

    @cached_property
    def segments(self) -> list[str]:
        """The D3 form without diacritics, as in و+_ال+_ or ة_+ه."""
        return _unpack(self.packed_segments)

    @cached_property
    def index(self) -> HashIndex:
        return HashIndex(self.hashes)


@dataclass(frozen=True)
class Lexicon:
    prefixes: Table
    suffixes: Table
    stems: Table
    # Which categories go together.
    prefix_stem: np.ndarray
    stem_suffix: np.ndarray
    prefix_suffix: np.ndarray
    # For each stem.
    kinds: np.ndarray
    lemma_ids: np.ndarray
    # For each lemma.
    packed_lemmas: np.ndarray
    packed_roots: np.ndarray
    # For words that the database lacks.
    letter_model: np.ndarray
    can_segment: np.ndarray

    @cached_property
    def vocalized_lemmas(self) -> np.ndarray:
        return np.array(_unpack(self.packed_lemmas), object)

    @cached_property
    def lemmas(self) -> np.ndarray:
        return np.array(bare(self.packed_lemmas.tobytes().decode()).split("\n"), object)

    @cached_property
    def roots(self) -> np.ndarray:
        return np.array(_unpack(self.packed_roots), object)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in _TABLES:
            table = arrays.pop(name)
            arrays |= {f"{name}.{field.name}": getattr(table, field.name) for field in fields(table)}
        with path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        with np.load(path) as arrays:
            parts = {name: arrays[name] for name in arrays.files if "." not in name}
            for name in _TABLES:
                parts[name] = Table(*(arrays[f"{name}.{field.name}"] for field in fields(Table)))
        return cls(**parts)


_TABLES = ("prefixes", "suffixes", "stems")


def _sorted_by_key(morphemes: list[Morpheme]) -> list[Morpheme]:
    keys = spell([morpheme.key for morpheme in morphemes])
    return [morphemes[row] for row in np.argsort(keys.whole_hashes(), kind="stable") if keys.arabic[row]]


def _category_numbers(morphemes: list[Morpheme]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(morpheme.category for morpheme in morphemes))}


def _compatible(pairs: list[tuple[str, str]], first: list[Morpheme], second: list[Morpheme]) -> np.ndarray:
    rows, columns = _category_numbers(first), _category_numbers(second)
    table = np.zeros((len(rows), len(columns)), bool)
    for row, column in pairs:
        if row in rows and column in columns:
            table[rows[row], columns[column]] = True
    return table


def _spelling(morpheme: Morpheme) -> str:
    """The vocalised form, unless the key is a variant with other letters, on which its marks would not line up."""
    spelling = morpheme.features.get("diac", "").replace("#", "").replace("+", "").replace("ٱ", "ا")
    return spelling if fold(bare(spelling)) == fold(morpheme.key) else morpheme.key


def _segments(morpheme: Morpheme) -> str:
    features = morpheme.features
    return bare(features.get("d3tok") or features.get("d3seg") or features.get("diac", "")).replace("#", "")


def _table(morphemes: list[Morpheme], scores: Sequence[object], carrier: str = "") -> Table:
    keys = spell([morpheme.key for morpheme in morphemes])
    hashes, starts = np.unique(keys.whole_hashes(), return_index=True)
    numbers, spellings = _category_numbers(morphemes), [_spelling(morpheme) for morpheme in morphemes]
    return Table(
        hashes=hashes,
        offsets=np.append(starts, len(morphemes)),
        longest=keys.lengths.max(),
        categories=np.array([numbers[morpheme.category] for morpheme in morphemes], np.int32),
        marks=spell([carrier + spelling for spelling in spellings]).marks,
        scores=np.array(scores, np.float32),
        packed_spellings=_pack(spellings),
        packed_segments=_pack([_segments(morpheme) for morpheme in morphemes]),
    )


def _affix_table(affixes: list[Morpheme], score: Callable[[Morpheme, Kind], float], carrier: str = "") -> Table:
    return _table(affixes, [[score(affix, kind) for kind in Kind] for affix in affixes], carrier)


def _like_unknown_words(stems: list[Morpheme]) -> list[str]:
    """Lemmas to learn letters from. Most words that a database lacks are names and loans, so those weigh most."""
    nominals = [stem for stem in stems if stem.features.get("pos") in ("noun", "adj", "noun_prop")]
    foreign = [stem for stem in nominals if stem.features["pos"] == "noun_prop" or not priors.root_of(stem)]
    return [*{bare(priors.lemma_of(stem)) for stem in nominals}] + 10 * [*{bare(priors.lemma_of(s)) for s in foreign}]


def compile_lexicon(database: Database) -> Lexicon:
    prefixes, suffixes = _sorted_by_key(database.prefixes), _sorted_by_key(database.suffixes)
    stems = _sorted_by_key(corrected_stems(database.stems))
    kinds = [priors.kind_of(stem) for stem in stems]
    scores = [priors.lemma_score(stem) + priors.stem_score(stem, kind) for stem, kind in zip(stems, kinds, strict=True)]
    lemmas: dict[tuple[str, str], int] = {}
    lemma_ids = [
        lemmas.setdefault((stem.features.get("citation") or priors.lemma_of(stem), priors.root_of(stem)), len(lemmas))
        for stem in stems
    ]
    return Lexicon(
        prefixes=_affix_table(prefixes, priors.prefix_score),
        suffixes=_affix_table(suffixes, priors.suffix_score, _CARRIER),
        stems=_table(stems, scores),
        prefix_stem=_compatible(database.prefix_stem, prefixes, stems),
        stem_suffix=_compatible(database.stem_suffix, stems, suffixes),
        prefix_suffix=_compatible(database.prefix_suffix, prefixes, suffixes),
        kinds=np.array(kinds, np.int8),
        lemma_ids=np.array(lemma_ids, np.int32),
        packed_lemmas=_pack([lemma for lemma, _ in lemmas]),
        packed_roots=_pack([root for _, root in lemmas]),
        letter_model=letter_model(_like_unknown_words(stems)),
        can_segment=np.array(any("+_" in _segments(prefix) for prefix in prefixes)),
    )
