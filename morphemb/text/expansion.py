"""Numbering the distinct tokens of millions of strings, by sorting 64-bit hashes: several times faster than a dict.

The chance that two of a million distinct tokens share a hash is 1 in 40 million.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np

from morphemb.runtime.ragged import Ragged


@dataclass(frozen=True)
class Entries:
    """String i is the entries entry_ids[offsets[i]:offsets[i + 1]]. An entry is a distinct (word, lemma) pair."""

    offsets: np.ndarray
    entry_ids: np.ndarray
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: np.ndarray
    # If asked for: the commonest written spelling of each word for which that is not the word itself.
    spellings: dict[str, str] = field(default_factory=dict)


def chunks(strings: Sequence[str], size: int = 20_000) -> Iterable[Sequence[str]]:
    """Pieces small enough for their text to stay in the cache over several passes."""
    return (strings[start : start + size] for start in range(0, len(strings), size))


def _code_points(text: str) -> np.ndarray:
    """With a line feed added at each end."""
    return np.frombuffer(f"\n{text}\n".encode("utf-32-le", "surrogatepass"), np.uint32)


def _token_spans(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which characters are blank, and where in the text each token starts and stops."""
    blank = (codes == 10) | (codes == 32)
    edges = np.flatnonzero(blank[:-1] != blank[1:])
    return blank, edges[::2], edges[1::2]


def _scrambled(places: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A hash of each character and its place in its token. Overwrites `places`."""
    values = places.view(np.uint64)
    values <<= 21
    values |= codes
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values *= multiplier
        values ^= values >> 31
    return values


def _hash_tokens(text: str) -> tuple[np.ndarray, np.ndarray]:
    """How many tokens each line has, and each token's hash. The only whitespace is spaces and line feeds."""
    codes = _code_points(text)
    blank, starts, stops = _token_spans(codes)
    sizes = stops - starts
    firsts = np.cumsum(sizes) - sizes
    values = _scrambled(np.arange(1, sizes.sum() + 1) - np.repeat(firsts, sizes), codes[~blank])
    return np.diff(np.searchsorted(starts, np.flatnonzero(codes == 10))), np.add.reduceat(values, firsts)


def hash_words(words: Sequence[str]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.uint64), *(_hash_tokens("\n".join(chunk))[1] for chunk in chunks(words))])


def number_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number equal hashes alike, in order of first appearance. Also return whether each is the first of its kind."""
    order = np.argsort(hashes)
    ordered, changes = hashes[order], np.ones(len(hashes), bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(changes)
    firsts = np.minimum.reduceat(order, starts)
    is_first = np.zeros(len(hashes), bool)
    is_first[firsts] = True
    numbers = np.empty(len(hashes), np.int32)
    numbers[order] = np.repeat(np.cumsum(is_first, dtype=np.int32)[firsts] - 1, np.diff(starts, append=len(hashes)))
    return numbers, is_first


def number_tokens(texts: Iterable[str], threads: int = 1) -> tuple[Ragged, list[str]]:
    """Each line of the texts as a row of token numbers, and the distinct tokens."""
    texts = list(texts)
    with ThreadPoolExecutor(threads) as pool:
        hashed = list((pool.map if threads > 1 and len(texts) > 1 else map)(_hash_tokens, texts))
    ids, is_first = number_hashes(np.concatenate([np.zeros(0, np.uint64), *(hashes for _, hashes in hashed)]))
    rows = Ragged.from_lengths(np.concatenate([np.zeros(0, int), *(lengths for lengths, _ in hashed)]), ids)
    return rows, list(compress(chain.from_iterable(map(str.split, texts)), is_first.tolist()))


def commonest_spellings(texts: list[str], unified: list[str], word_ids: np.ndarray, counts: np.ndarray) -> list[str]:
    """The written tokens that are commoner than the word that they become, rarest first.

    `unified` is the texts with a letter changed here and there. The arrays have an item for each of their tokens.
    """
    found, tokens_before = [np.zeros((5, 0), np.int64)], 0
    for number, (text, plain) in enumerate(zip(texts, unified, strict=True)):
        codes = _code_points(text)
        _, starts, stops = _token_spans(codes)
        places = np.flatnonzero(codes != _code_points(plain))
        owners = np.searchsorted(starts, places) - 1
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        # A spelling is known by its word and its changed letters, so only the winners need become strings.
        changes = np.add.reduceat(_scrambled(places - starts[owners], codes[places]), firsts).view(np.int64)
        rows = owners[firsts]
        found.append(np.stack([rows + tokens_before, changes, np.full(len(rows), number), starts[rows], stops[rows]]))
        tokens_before += len(starts)
    changed, changes, numbers, starts, stops = np.concatenate(found, axis=1)
    words = word_ids[changed]
    unchanged = np.bincount(word_ids, counts)
    unchanged -= np.bincount(words, counts[changed], len(unchanged))
    spelling_ids, is_first = number_hashes(changes + words)
    totals = np.bincount(spelling_ids, counts[changed])
    wins = totals > unchanged[words[is_first]]
    # Of equals, the first seen comes last.
    rows = np.flatnonzero(is_first)[wins][np.argsort(-totals[wins], kind="stable")[::-1]]
    spans = numbers[rows].tolist(), starts[rows].tolist(), stops[rows].tolist()
    return [texts[number][start:stop] for number, start, stop in zip(*spans, strict=True)]
