"""From the user's parallel text to the sentences that training reads."""

import hashlib
import sys
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from morphemb.io.parallel import ParallelLines, within_length
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from nmt.data.batches import NumberedPairs
from nmt.data.copying import Copier
from nmt.data.lemmas import WordLemmas
from nmt.data.vocabulary import Bpe, Side, UnitLists, UnitVocabulary, distinct_units
from nmt.models.embeddings.composed import learn_rows
from nmt.settings import Settings

_MOST_HELD_OUT, _HELD_OUT_SHARE = 1000, 0.05
_TOKENIZED_AT_ONCE = 20_000


def digest(source: list[str], target: list[str]) -> str:
    """Tells one parallel text from another, whatever their spacing."""
    hashed = hashlib.sha256()
    for line in chain(source, target):
        hashed.update(" ".join([*line.split(), "\n"]).encode(errors="replace"))
    return hashed.hexdigest()


@dataclass(frozen=True)
class Pairs:
    """Sentences as lists of units."""

    sources: list[list[str]]
    targets: list[list[str]]

    def __len__(self) -> int:
        return len(self.sources)

    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = (np.fromiter(map(len, side), np.int64) for side in (self.sources, self.targets))
        return sources, targets

    def marked(self, copier: Copier | None) -> "Pairs":
        """For pairs of tokens: with COPY for each target token that is carried over from the source."""
        return Pairs(self.sources, list(map(copier.mark, self.sources, self.targets))) if copier else self

    def within(self, max_length: int) -> "Pairs":
        """The pairs with 1 to `max_length` units on each side."""
        kept = within_length(*self.lengths(), max_length)
        return Pairs(list(compress(self.sources, kept)), list(compress(self.targets, kept)))

    def numbered(self, target: Side) -> NumberedPairs:
        return NumberedPairs.of(self.sources, self.targets, target.vocabulary)


def hold_out(lines: ParallelLines) -> tuple[ParallelLines, ParallelLines]:
    """Split off a dev set that shares no source sentence with the rest. It does not depend on the seed."""
    distinct = list(
        dict.fromkeys(source for source, target in zip(*lines, strict=True) if source.strip() and target.strip())
    )
    size = min(_MOST_HELD_OUT, int(len(distinct) * _HELD_OUT_SHARE))
    if not size:
        raise MorphembError(f"{len(distinct)} sentence pairs are too few to set a dev set aside. Give one with --dev.")
    chosen = {distinct[index] for index in np.random.default_rng(0).choice(len(distinct), size, replace=False)}
    is_dev = np.array([source in chosen for source in lines.source])
    train, dev = (ParallelLines(*(list(compress(side, mask)) for side in lines)) for mask in (~is_dev, is_dev))
    return train, dev


def tokenize(lines: list[str], pipeline: Pipeline) -> list[list[str]]:
    """All copies of a token are one object, so a token costs 8 bytes."""
    blocks = (lines[start : start + _TOKENIZED_AT_ONCE] for start in range(0, len(lines), _TOKENIZED_AT_ONCE))
    return [list(map(sys.intern, tokens)) for block in blocks for tokens in pipeline.tokenize_lines(block)]


def usable_pairs(pairs: Pairs, source: Side, target: Side, max_length: int, role: str) -> Pairs:
    """From tokens to units, without the pairs that are empty or too long."""
    usable = Pairs(source.units(pairs.sources), target.units(pairs.targets)).within(max_length)
    _check_some_left(usable, len(pairs), max_length, role)
    return usable


def too_long(tokens: Pairs, source: Side, target: Side, max_length: int) -> dict[str, float]:
    """How many pairs are over the limit, their share of all units, and the limit that would keep 99% of those."""
    sources, targets = source.lengths(tokens.sources), target.lengths(tokens.targets)
    lengths = np.maximum(sources, targets)[np.minimum(sources, targets) > 0]
    share = np.cumsum(np.bincount(lengths, weights=lengths)) / lengths.sum()
    lost = 1 - share[min(max_length, len(share) - 1)]
    return {"pairs": int((lengths > max_length).sum()), "share": round(lost, 4), "enough": int((share < 0.99).sum())}


def _check_some_left(usable: Pairs, given: int, max_length: int, role: str) -> None:
    if not usable:
        raise MorphembError(
            f"None of the {given:,} {role} pairs has 1 to {max_length:,} tokens on both sides. "
            "Give one sentence a line, or raise --max-length."
        )


def source_vocabulary(sentences: UnitLists, settings: Settings, lemmas: WordLemmas | None) -> UnitVocabulary:
    if settings.source_units == "composed":
        return learn_rows(sentences, (lemmas or {}) if settings.lemmas else {}, settings.vocabulary_size)
    # A word is a sequence of characters, as a sentence is one of words.
    spelled = chain.from_iterable(sentences) if settings.source_units == "characters" else sentences
    return UnitVocabulary.most_frequent(spelled, settings.vocabulary_size)


def learn_sides(
    tokens: Pairs, settings: Settings, source: Pipeline, target: Pipeline, lemmas: WordLemmas | None = None
) -> tuple[Side, Side]:
    """Learn BPE, if it is asked for, and then the vocabularies of the pairs that training will see."""
    short = tokens.within(settings.max_length)
    _check_some_left(short, len(tokens), settings.max_length, "training")
    source_bpe = Bpe.learn(short.sources, settings.bpe_merges) if settings.source_units == "bpe" else None
    target_bpe = Bpe.learn(short.targets, settings.bpe_merges) if settings.target_units == "bpe" else None
    cutters = Side(source, UnitVocabulary([]), source_bpe), Side(target, UnitVocabulary([]), target_bpe)
    pairs = usable_pairs(short, *cutters, settings.max_length, "training")
    # Without copying, the pieces must be free to spell new names and numbers.
    words = distinct_units(short.targets) if target_bpe and settings.copy else None
    return (
        Side(source, source_vocabulary(pairs.sources, settings, lemmas), source_bpe, lemmas),
        Side(target, UnitVocabulary.most_frequent(pairs.targets, settings.vocabulary_size), target_bpe, words=words),
    )
