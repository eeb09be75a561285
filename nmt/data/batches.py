"""Parallel text as numbers, and which of its sentences go together in a batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from morphemb.runtime.ragged import Ragged
from nmt.data.vocabulary import END, PADDING, UnitLists, UnitVocabulary

# As in OpenNMT-py: sorting within pools gives batches of like lengths that still differ from epoch to epoch.
POOL_BATCHES = 100


def number_units(sentences: UnitLists) -> tuple[list[str], Ragged]:
    """The distinct units, and the sentences as places among them."""
    distinct: dict[str, int] = {}
    numbers = (distinct.setdefault(unit, len(distinct)) for unit in chain.from_iterable(sentences))
    numbered = Ragged.from_lengths(list(map(len, sentences)), np.fromiter(numbers, np.int32))
    return list(distinct), numbered


def as_matrix(sentences: Ragged, extra: int = 0) -> np.ndarray:
    """[sentences, positions], with PADDING, of which even the longest has `extra`."""
    own = np.arange(sentences.lengths.max() + extra) < sentences.lengths[:, None]
    matrix = np.full(own.shape, PADDING, np.int64)
    matrix[own] = sentences.values
    return matrix


@dataclass(frozen=True)
class NumberedPairs:
    """A source number is a place in `source_units`, and a target number one in the target's vocabulary."""

    source_units: list[str]
    sources: Ragged
    targets: Ragged

    @classmethod
    def of(cls, sources: UnitLists, targets: UnitLists, vocabulary: UnitVocabulary) -> "NumberedPairs":
        numbers = vocabulary.numbers(chain.from_iterable(targets)).astype(np.int32)
        return cls(*number_units(sources), Ragged.from_lengths(list(map(len, targets)), numbers))

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, indices: np.ndarray) -> "NumberedPairs":
        return NumberedPairs(self.source_units, self.sources.take(indices), self.targets.take(indices))

    @property
    def predictions(self) -> int:
        """The target's units, and an END for each sentence."""
        return len(self.targets.values) + len(self)

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """The sources, and the targets with their ENDs, longest target first."""
        ordered = self.take(np.argsort(-self.targets.lengths, kind="stable"))
        targets = as_matrix(ordered.targets, extra=1)
        targets[np.arange(len(self)), ordered.targets.lengths] = END
        return as_matrix(ordered.sources), targets


def epoch_batches(pairs: NumberedPairs, size: int, tokens: int, seed: int, epoch: int) -> list[np.ndarray]:
    """Batches of `size` pairs or, if given, of about so many target `tokens`.

    They depend on the arguments alone, so a resumed run needs no random state.
    """
    random, sources, targets = np.random.default_rng([seed, epoch]), pairs.sources.lengths, pairs.targets.lengths
    shuffled = random.permutation(len(pairs))
    # A long source counts too, so that no batch holds far more than the others.
    sizes = np.maximum(targets + 1, sources) if tokens else np.ones(len(pairs), np.int64)

    def groups(order: np.ndarray, batches: int) -> np.ndarray:
        return np.asarray((np.cumsum(sizes[order]) - sizes[order]) // (batches * (tokens or size)))

    ordered = shuffled[np.lexsort((targets[shuffled], sources[shuffled], groups(shuffled, POOL_BATCHES)))]
    batches = np.split(ordered, np.flatnonzero(np.diff(groups(ordered, 1))) + 1)
    return [batches[index] for index in random.permutation(len(batches))]


def bounded_batches(lengths: np.ndarray, most_sentences: int, most_positions: int) -> Iterator[np.ndarray]:
    """Sentences of like lengths, longest first, within both bounds once they are padded."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, min(most_sentences, most_positions // int(lengths[order[0]])))
        yield order[:size]
        order = order[size:]
