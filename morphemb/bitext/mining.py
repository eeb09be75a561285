"""Mining parallel text: finding the sentences of two unaligned texts that translate each other."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Unpack

import numpy as np

from morphemb.bitext.aligner import Aligner
from morphemb.bitext.evidence import fingerprints, in_another_script
from morphemb.bitext.in_order import align_in_order
from morphemb.bitext.inputs import Model, check_languages, languages_of, open_model
from morphemb.bitext.matching import Texts, find_matches
from morphemb.bitext.settings import MineSettings
from morphemb.bitext.spool import Spool, two_spools
from morphemb.bitext.tokens import TokenTable
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput, ParallelLines, one_side
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note, showing_notes
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.threads import thread_count

_LINES_AT_ONCE = 8192
_EVEN_ODDS = 0.5


class MinedPair(NamedTuple):
    """`score` is from 0 to 1. The numbers of each side's lines count from 0; several lines are joined by a space."""

    score: float
    source: str
    target: str
    source_lines: tuple[int, ...]
    target_lines: tuple[int, ...]


class _Side(NamedTuple):
    """The lines that may have a partner, with their numbers in the text, and how many lines that has."""

    tokens: Ragged
    characters: np.ndarray
    numbers: np.ndarray
    total: int


def _read_side(in_order: bool, table: TokenTable, lines: Iterator[str], spool: Spool) -> _Side:
    values, columns = [], []
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        spool.extend(batch)
        tokens = table.encode(batch).tokens
        has_words = tokens.where(table.is_word[tokens.values]).lengths > 0
        is_usable = has_words & (in_order | ~in_another_script(table, tokens))
        values.append(tokens.values)
        columns.append((tokens.lengths, table.characters(tokens), is_usable, fingerprints(table, tokens)))
    lengths, characters, is_usable, hashes = map(np.concatenate, zip(*columns, strict=True))
    numbers = np.flatnonzero(is_usable)
    if not in_order:
        # Copies of a sentence would be each other's rivals.
        numbers = numbers[np.sort(np.unique(hashes[numbers], return_index=True)[1])]
    tokens = Ragged.from_lengths(lengths, np.concatenate(values))
    return _Side(
        tokens if len(numbers) == len(tokens) else tokens.take(numbers), characters[numbers], numbers, len(tokens)
    )


def mine_pairs(
    model: Model,
    source: ParallelInput,
    target: ParallelInput,
    settings: MineSettings,
    options: ParallelOptions,
    threads: int | None,
    progress: bool,
) -> Iterator[MinedPair]:
    vectors = open_model(model)
    aligner = Aligner(vectors.source, vectors.target, thread_count(threads))
    columns = options.source_column, options.target_column
    given = zip((source, target), columns, languages_of(vectors), ("the source", "the target"), strict=True)
    names, lines = zip(
        *(one_side(text, options, column, lang, role, []) for text, column, lang, role in given), strict=True
    )
    heads = ParallelLines(*(list(islice(own, _LINES_AT_ONCE)) for own in lines))
    for name, head in zip(names, heads, strict=True):
        if not head:
            raise MorphembError(f"There are no sentences in {name}.")
    check_languages(vectors, heads, "mined")

    with two_spools() as spools:
        with ThreadPoolExecutor(aligner.threads) as pool:
            sides = list(
                pool.map(partial(_read_side, settings.in_order), aligner.tables, map(chain, heads, lines), spools)
            )
        characters = sides[0].characters, sides[1].characters
        texts = Texts(aligner, (sides[0].tokens, sides[1].tokens), characters, vectors.links)
        count = 0
        for score, *chosen in _found(texts, settings, progress):
            numbers = [tuple(side.numbers[own].tolist()) for side, own in zip(sides, chosen, strict=True)]
            joined = [" ".join(map(spool.__getitem__, own)) for spool, own in zip(spools, numbers, strict=True)]
            count += 1
            yield MinedPair(score, joined[0], joined[1], numbers[0], numbers[1])
    note(f"Found {count:,} pairs in {sides[0].total:,} and {sides[1].total:,} lines.")


def _found(texts: Texts, settings: MineSettings, progress: bool) -> Iterator[tuple[float, slice, slice]]:
    if not all(map(len, texts.tokens)):
        return
    matches = find_matches(texts, progress)
    if settings.in_order:
        yield from align_in_order(texts, matches)
        return
    kept = matches.probabilities >= (_EVEN_ODDS if settings.threshold is None else settings.threshold)
    for score, source, target in zip(
        matches.probabilities[kept].tolist(), *matches.lines[kept].T.tolist(), strict=True
    ):
        yield score, slice(source, source + 1), slice(target, target + 1)


def mine(
    model: Model,
    source: ParallelInput,
    target: ParallelInput,
    *,
    in_order: bool = MineSettings.in_order,
    threshold: float | None = MineSettings.threshold,
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[ParallelKeywords],
) -> list[MinedPair]:
    """The pairs of translations in two texts, the likeliest first. Each text is a file or a collection of sentences.

    With `in_order`, the texts are two versions of a document. The pairs then come in its order, and a side of one may
    have up to three sentences.
    """
    settings = MineSettings(in_order, threshold)
    with showing_notes(progress):
        return list(mine_pairs(model, source, target, settings, ParallelOptions.given(options), threads, progress))
