"""A database compiled to arrays, which load in milliseconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from hashlib import blake2b
from itertools import compress, count, repeat
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.languages.arabic.database import priors
from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.encoding import ALEF, ALPHABET_SIZE, encode_words
from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.languages.arabic.database.priors import SPOKEN, WRITTEN, Register, StemKind
from morphemb.languages.arabic.database.tags import affix_label, d3_of, stem_label
from morphemb.languages.arabic.script import DIALECTS, bare, fold_letters

# Carries the diacritics that a suffix puts on the stem's last letter.
_CARRIER = "ب"
_SMOOTHING = 200
_MARK_BYTES = 4 * (ALEF + 1)


def _pack(strings: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def _unpack(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")


@dataclass(frozen=True, eq=False)
class MorphemeTable:
    """Prefixes, suffixes or stems. The rows with the key that hashes to hashes[k] are offsets[k]:offsets[k + 1]."""

    hashes: np.ndarray
    offsets: np.ndarray
    longest: np.ndarray
    categories: np.ndarray
    marks: np.ndarray
    scores: np.ndarray  # of a stem; of an affix, for each kind of stem
    dialect_scores: np.ndarray  # the same in a dialect that has the morpheme
    dialects: np.ndarray  # bit i says whether the i-th of DIALECTS has it
    packed_keys: np.ndarray
    packed_spellings: np.ndarray
    packed_segments: np.ndarray
    label_ids: np.ndarray
    packed_labels: np.ndarray

    @cached_property
    def labels(self) -> list[str]:
        """See tags.py."""
        return _unpack(self.packed_labels)

    def in_dialect(self, dialect: str) -> "MorphemeTable":
        foreign = np.float32(priors.OTHER_DIALECT) * (self.dialects >> DIALECTS.index(dialect) & 1 == 0)
        return replace(self, scores=(self.dialect_scores.T + foreign).T.copy())

    @cached_property
    def used(self) -> np.ndarray:
        return np.asarray(self.scores.reshape(len(self.scores), -1).max(axis=1) > priors.UNUSED)

    def key_parts(self, at_end: bool) -> set[str]:
        """The search for an affix stops at letters that begin no prefix, or end no suffix."""
        keys = compress(self.keys, np.logical_or.reduceat(self.used, self.offsets[:-1]).tolist())
        return {key[size:] if at_end else key[:size] for key in keys for size in range(len(key) + 1)}

    def label_of(self, row: int) -> str:
        return self.labels[int(self.label_ids[row])]

    @cached_property
    def spellings(self) -> list[str]:
        """With diacritics."""
        return _unpack(self.packed_spellings)

    @cached_property
    def segments(self) -> list[str]:
        """The D3 form without diacritics, as in و+_ال+_ or ة_+ه."""
        return _unpack(self.packed_segments)

    @cached_property
    def keys(self) -> dict[str, int]:
        """Each key's folded letters, and its position in `hashes`."""
        return dict(zip(_unpack(self.packed_keys), count()))

    @cached_property
    def _marks_by_row(self) -> bytes:
        return self.marks.T.astype("<u4", copy=False).tobytes()

    def packed_marks(self, row: int) -> int:
        return int.from_bytes(self._marks_by_row[_MARK_BYTES * row : _MARK_BYTES * (row + 1)], "little")

    @cached_property
    def index(self) -> HashIndex:
        return HashIndex(self.hashes)


@dataclass(frozen=True, eq=False)
class CompiledDatabase:
    prefixes: MorphemeTable
    suffixes: MorphemeTable
    stems: MorphemeTable
    # Which categories go together.
    prefix_stem: np.ndarray
    stem_suffix: np.ndarray
    prefix_suffix: np.ndarray
    stem_suffix_scores: np.ndarray
    # For each stem.
    kinds: np.ndarray
    lemma_ids: np.ndarray
    dialect_lemma_ids: np.ndarray
    lemma_hashes: np.ndarray  # empty if the database has frequencies; else what a text's frequencies are stored by
    # For each lemma.
    packed_lemmas: np.ndarray
    packed_roots: np.ndarray
    # For words that the database lacks.
    letter_model: np.ndarray
    can_segment: np.ndarray

    @cached_property
    def vocalized_lemmas(self) -> list[str]:
        return [*_unpack(self.packed_lemmas), ""]

    @cached_property
    def lemmas(self) -> list[str]:
        return [*bare(self.packed_lemmas.tobytes().decode()).split("\n"), ""]

    @cached_property
    def roots(self) -> list[str]:
        return [*_unpack(self.packed_roots), ""]

    @cached_property
    def categories_by_key(self) -> tuple[np.ndarray, np.ndarray]:
        """[key, stem category]: whether any prefix with that key fits such a stem; and the same for suffixes."""
        prefixes, suffixes = self.prefixes, self.suffixes
        return (
            np.logical_or.reduceat(
                self.prefix_stem[prefixes.categories] & prefixes.used[:, None], prefixes.offsets[:-1]
            ),
            np.logical_or.reduceat(
                self.stem_suffix.T[suffixes.categories] & suffixes.used[:, None], suffixes.offsets[:-1]
            ),
        )

    def in_dialect(self, dialect: str) -> "CompiledDatabase":
        """With the scores and lemmas of a text in one of DIALECTS."""
        tables: dict[str, Any] = {name: getattr(self, name).in_dialect(dialect) for name in _TABLES}
        return replace(self, lemma_ids=self.dialect_lemma_ids, **tables)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in _TABLES:
            table = arrays.pop(name)
            arrays |= {f"{name}.{field.name}": getattr(table, field.name) for field in fields(table)}
        with path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "CompiledDatabase":
        with np.load(path) as arrays:
            parts = {name: arrays[name] for name in arrays.files if "." not in name}
            for name in _TABLES:
                parts[name] = MorphemeTable(*(arrays[f"{name}.{field.name}"] for field in fields(MorphemeTable)))
        return cls(**parts)


_TABLES = ("prefixes", "suffixes", "stems")


def _sorted_by_key(morphemes: list[Morpheme]) -> list[Morpheme]:
    keys = encode_words([morpheme.key for morpheme in morphemes])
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
    return spelling if fold_letters(bare(spelling)) == fold_letters(morpheme.key) else morpheme.key


@cache
def _dialect_bits(dialects: str) -> int:
    return sum(1 << DIALECTS.index(dialect) for dialect in dialects)


def _table(
    morphemes: list[Morpheme],
    scores: Callable[[Register], Sequence[object]],
    label: Callable[[Morpheme], str],
    carrier: str = "",
) -> MorphemeTable:
    labels: dict[str, int] = {}
    keys = encode_words([morpheme.key for morpheme in morphemes])
    hashes, starts = np.unique(keys.whole_hashes(), return_index=True)
    numbers, spellings = _category_numbers(morphemes), [_spelling(morpheme) for morpheme in morphemes]
    return MorphemeTable(
        hashes=hashes,
        offsets=np.append(starts, len(morphemes)),
        longest=keys.lengths.max(),
        categories=np.array([numbers[morpheme.category] for morpheme in morphemes], np.int32),
        marks=encode_words([carrier + spelling for spelling in spellings]).marks,
        scores=np.array(scores(WRITTEN), np.float32),
        dialect_scores=np.array(scores(SPOKEN), np.float32),
        dialects=np.array([_dialect_bits(m.features.get("dialects", DIALECTS)) for m in morphemes], np.uint8),
        packed_keys=_pack([fold_letters(bare(morphemes[row].key)) for row in starts]),
        packed_spellings=_pack(spellings),
        packed_segments=_pack([d3_of(morpheme) for morpheme in morphemes]),
        label_ids=np.array([labels.setdefault(label(morpheme), len(labels)) for morpheme in morphemes], np.int32),
        packed_labels=_pack(list(labels)),
    )


def _affix_table(
    affixes: list[Morpheme], score: Callable[[Morpheme, StemKind, Register], float], carrier: str = ""
) -> MorphemeTable:
    return _table(
        affixes,
        lambda register: [[score(affix, kind, register) for kind in StemKind] for affix in affixes],
        affix_label,
        carrier,
    )


def _like_unknown_words(stems: list[Morpheme]) -> list[str]:
    """Lemmas to learn letters from. Most words that a database lacks are names and loans, so those weigh most."""
    nominals = [stem for stem in stems if stem.features.get("pos") in ("noun", "adj", "noun_prop")]
    nominals = [stem for stem in nominals if not {"dialects", "full_key"} & stem.features.keys()]
    foreign = [stem for stem in nominals if stem.features["pos"] == "noun_prop" or not priors.root_of(stem)]
    return [*{bare(priors.lemma_of(stem)) for stem in nominals}] + 10 * [*{bare(priors.lemma_of(s)) for s in foreign}]


def _letter_model(words: Sequence[str]) -> np.ndarray:
    """log10 P(letter | the two before it), where 0 is the edge of the word."""
    encoded = encode_words(words)
    edges = np.repeat(np.append(encoded.starts, len(encoded.letters)), 2)
    codes = np.insert(encoded.letters, edges, 0)
    triples = np.zeros((ALPHABET_SIZE,) * 3)
    np.add.at(triples, (codes[:-2], codes[1:-1], codes[2:]), 1)
    triples[:, 0, 0] = 0
    probabilities = np.full(ALPHABET_SIZE, 1 / ALPHABET_SIZE)
    for table in (triples.sum(axis=(0, 1)), triples.sum(axis=0), triples):
        probabilities = (table + _SMOOTHING * probabilities) / (table.sum(axis=-1, keepdims=True) + _SMOOTHING)
    # In steps that add up exactly, so that a word's score does not depend on the words before it.
    return np.asarray(np.round(np.log10(probabilities) * 256) / 256, np.float32)


def _lemma_hash(stem: Morpheme) -> int:
    """0 for a stem to which the corrections give a frequency."""
    if priors.lemma_score(stem) > priors.UNSEEN_LEMMA:
        return 0
    name = f"{priors.lemma_of(stem)} {stem.features.get('pos')}"
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


def compile_database(database: Database, has_frequencies: bool) -> CompiledDatabase:
    prefixes, suffixes = _sorted_by_key(database.prefixes), _sorted_by_key(database.suffixes)
    stems = _sorted_by_key(database.stems)
    kinds = [priors.kind_of(stem) for stem in stems]
    lemmas: dict[tuple[str, str], int] = {}

    def lemma_id(stem: Morpheme, preferred: str) -> int:
        lemma = stem.features.get(preferred) or stem.features.get("citation") or priors.lemma_of(stem)
        return lemmas.setdefault((lemma, priors.root_of(stem)), len(lemmas))

    listed = _compatible(database.stem_suffix, stems, suffixes)
    unlisted = _compatible(database.unlisted_stem_suffix, stems, suffixes) & ~listed
    return CompiledDatabase(
        prefixes=_affix_table(prefixes, priors.prefix_score),
        suffixes=_affix_table(suffixes, priors.suffix_score, _CARRIER),
        stems=_table(stems, lambda register: list(map(priors.stem_score, stems, kinds, repeat(register))), stem_label),
        prefix_stem=_compatible(database.prefix_stem, prefixes, stems),
        stem_suffix=listed | unlisted,
        stem_suffix_scores=np.float32(priors.UNLISTED_ENDING) * unlisted,
        prefix_suffix=_compatible(database.prefix_suffix, prefixes, suffixes),
        kinds=np.array(kinds, np.int8),
        lemma_ids=np.array([lemma_id(stem, "citation") for stem in stems], np.int32),
        dialect_lemma_ids=np.array([lemma_id(stem, "spoken_citation") for stem in stems], np.int32),
        lemma_hashes=np.array([] if has_frequencies else list(map(_lemma_hash, stems)), np.uint64),
        packed_lemmas=_pack([lemma for lemma, _ in lemmas]),
        packed_roots=_pack([root for _, root in lemmas]),
        letter_model=_letter_model(_like_unknown_words(stems)),
        can_segment=np.array(any("+_" in d3_of(prefix) for prefix in prefixes)),
    )
