"""Numbering the distinct tokens of millions of strings, by sorting 64-bit hashes: several times faster than a dict.

The chance that two of a million distinct tokens share a hash is 1 in 40 million.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import ne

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


def _hash_tokens(text: str) -> tuple[np.ndarray, np.ndarray]:
    """How many tokens each line has, and each token's hash. The only whitespace is spaces and line feeds."""
    codes = np.frombuffer(f"\n{text}\n".encode("utf-32-le", "surrogatepass"), np.uint32)
    line_feeds = codes == 10
    blank = line_feeds | (codes == 32)
    edges = np.flatnonzero(blank[:-1] != blank[1:])
    starts, sizes = edges[::2], edges[1::2] - edges[::2]
    firsts = np.cumsum(sizes) - sizes
    # The sum, over a token, of each position and character scrambled together.
    values = (np.arange(1, sizes.sum() + 1) - np.repeat(firsts, sizes)).view(np.uint64)
    values <<= 21
    values |= codes[~blank]
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values *= multiplier
        values ^= values >> 31
    return np.diff(np.searchsorted(starts, np.flatnonzero(line_feeds))), np.add.reduceat(values, firsts)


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


def commonest_spellings(
    written: list[str], words: list[str], word_ids: np.ndarray, counts: np.ndarray
) -> dict[str, str]:
    """The words that are most often written in another way, with that spelling. Each argument has an item a token."""
    differs = np.fromiter(map(ne, written, words), bool, len(words))
    unchanged = np.bincount(word_ids, counts * ~differs)
    rows = np.flatnonzero(differs)
    spelling_ids, is_first = number_hashes(hash_words(list(compress(written, differs.tolist()))))
    totals, rows = np.bincount(spelling_ids, counts[rows]), rows[is_first]
    wins = totals > unchanged[word_ids[rows]]
    # A later item replaces an earlier one, so the commonest comes last, and of equals the first seen.
    rows = rows[wins][np.argsort(-totals[wins], kind="stable")[::-1]]
    return {words[row]: written[row] for row in rows.tolist()}
