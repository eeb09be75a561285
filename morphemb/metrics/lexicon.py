"""Precision of word translation against a dictionary."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from morphemb import __version__
from morphemb.io.parallel import look_swapped
from morphemb.io.tables import read_table
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import StrPath
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.entries import entry_tokens
from morphemb.vectors.vectors import Vectors

RANKS = (1, 3, 5)
_COLUMN_NAMES = {"source", "target", "src", "tgt", "word", "translation", "arabic", "english", "ar", "en"}


@dataclass(frozen=True, eq=False)
class LexiconScore:
    """The arrays have an item for each source word. `hits[i, j]` says that word i was right within RANKS[j]."""

    hits: np.ndarray = field(repr=False)
    covered: np.ndarray = field(repr=False)
    counts: np.ndarray = field(repr=False)
    dropped_entries: int
    signature: str

    @property
    def precision(self) -> dict[int, float]:
        """In percent, at each of RANKS."""
        return dict(zip(RANKS, (100 * self.hits.mean(axis=0)).tolist(), strict=True))

    @property
    def words(self) -> int:
        return len(self.hits)

    @property
    def coverage(self) -> float:
        """The share of the words, from 0 to 1, that have a vector."""
        return float(self.covered.mean())

    def record(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("precision", "words", "coverage", "dropped_entries", "signature")
        }

    def draws(self, top: int = 3000, draws: int = 10, size: int = 500, seed: int = 1) -> dict[int, dict[str, float]]:
        """The protocol of Alqaisi and O'Keefe: random draws from the `top` most frequent words.

        Returns, at each of RANKS, the draws' mean and their sample (ssd) and population (psd) standard deviations.
        """
        check_range("draws", draws, 2, 100_000)
        check_range("seed", seed, 0, 2**63 - 1)
        frequent = self.hits[np.argsort(-self.counts, kind="stable")[:top]]
        if not 1 <= size <= len(frequent):
            raise MorphembError(f"Cannot draw {size:,} of {len(frequent):,} words. Change --draw-size.")
        rng = np.random.default_rng(seed)
        scores = np.array([100 * rng.choice(frequent, size, replace=False).mean(axis=0) for _ in range(draws)])
        return {
            rank: {"mean": float(column.mean()), "ssd": float(column.std(ddof=1)), "psd": float(column.std())}
            for rank, column in zip(RANKS, scores.T, strict=True)
        }


def read_dictionary(path: StrPath, encoding: str | None = None) -> list[tuple[str, str]]:
    """A table of a word and one translation a row. Other columns hold numbers, or a header tells them apart."""
    table = read_table(path, encoding, header_names=_COLUMN_NAMES | {"score"})
    columns = [column for column in range(table.width) if column not in table.numeric_columns]
    if len(columns) > 2 and table.header:
        columns = [column for column, name in enumerate(table.header) if name.casefold() in _COLUMN_NAMES]
    if len(columns) != 2:
        raise MorphembError(
            f"{table.name} needs two columns of text, a word and one translation. "
            "If it has more, head those two with source and target."
        )
    for row in table.rows:
        if len(row.cells) > table.width or not all(row.cells[column] for column in columns):
            raise table.error(row, "a row needs a word and one translation. Separate phrases from each other by a tab.")
    return [(row.cells[columns[0]], row.cells[columns[1]]) for row in table.rows]


def evaluate_lexicon(
    model: BilingualVectors,
    dictionary: StrPath | Iterable[tuple[str, str]],
    *,
    reverse: bool = False,
    retrieval: str | None = None,
    encoding: str | None = None,
) -> LexiconScore:
    """Score a dictionary of (source, target) entries; `reverse` translates its targets into its sources.

    A word is right if any of its translations is retrieved, and wrong if it has no vector.
    """
    entries = read_dictionary(dictionary, encoding) if isinstance(dictionary, str | os.PathLike) else list(dictionary)
    columns = [entry[0] for entry in entries], [entry[1] for entry in entries]
    source_lang, target_lang = model.source.pipeline.lang, model.target.pipeline.lang
    if look_swapped(*columns, source_lang, target_lang):
        raise MorphembError(
            f"The dictionary looks swapped: this model needs {source_lang} in the first column and {target_lang} in "
            "the second column, also with --reverse."
        )
    words, translations = columns[::-1] if reverse else columns
    side, into = model.direction(reverse)

    # Spellings of one word are merged before segmentation, so every scheme is scored on the same words.
    spellings = replace(side.pipeline, scheme="D0", analyzer=None, stop_words=None).tokenize_lines(words)
    queries: dict[tuple[str, ...], tuple[str, list[str], set[str]]] = {}
    dropped = 0
    rows = zip(words, spellings, _tokens(side, words), _tokens(into, translations), strict=True)
    for word, spelling, tokens, answer in rows:
        if tokens and answer:
            queries.setdefault(tuple(spelling), (word, tokens, set()))[2].add(" ".join(answer))
        else:
            dropped += 1
    if not queries:
        raise MorphembError("The dictionary has no entry that the model's preprocessing keeps.")

    retrieved = list(model.translate_words([query[0] for query in queries.values()], max(RANKS), reverse, retrieval))
    hits = [
        [any(word in answers for word, _ in best[:rank]) for rank in RANKS]
        for (_, _, answers), best in zip(queries.values(), retrieved, strict=True)
    ]
    counts_or_zero = np.append(side.counts, 0)
    counts = [counts_or_zero[side.vocabulary.rows(tokens)].min() for _, tokens, _ in queries.values()]
    distinct = sorted({unicodedata.normalize("NFC", "\t".join(entry)).lower() for entry in entries})
    digest = hashlib.sha256("\n".join(distinct).encode()).hexdigest()[:8]
    signature = (
        f"data:{digest}|direction:{side.pipeline.lang}-{into.pipeline.lang}|retrieval:{retrieval or model.retrieval}"
        f"|scheme:{side.pipeline.scheme}-{into.pipeline.scheme}|candidates:{len(into)}|version:{__version__}"
    )
    return LexiconScore(np.array(hits), np.array(list(map(bool, retrieved))), np.array(counts), dropped, signature)


def _tokens(side: Vectors, entries: list[str]) -> list[list[str]]:
    return entry_tokens(entries, side.pipeline, side.vocabulary)
