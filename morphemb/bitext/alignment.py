"""Word alignment: which tokens of a pair of sentences translate each other."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, Unpack

import numpy as np

from morphemb.bitext.aligner import Aligner, line_spans
from morphemb.bitext.inputs import Model, checked_batches, open_model
from morphemb.bitext.settings import AlignSettings
from morphemb.bitext.tokens import EncodedLines, TokenTable
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput, ParallelLines
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.threads import thread_count
from morphemb.text.spans import Span, token_spans

_STRING = re.compile(r"\S+")


class _Tokenization:
    """Finds where a side's numbered tokens lie in a line."""

    def __init__(self, table: TokenTable, lines: EncodedLines, pretokenized: bool) -> None:
        self._words, self._language = table.words, table.vectors.pipeline.language
        self._strings, self._tokens_of_strings = lines.strings, table.tokens_of_strings
        self._pretokenized = pretokenized
        self._known: dict[int, list[Span]] = {}

    def spans(self, number: int, line: str) -> list[Span]:
        found = list(_STRING.finditer(line))
        if self._pretokenized:
            return [string.span() for string in found]
        return [
            (string.start() + start, string.start() + end)
            for string, string_id in zip(found, self._strings[number].tolist(), strict=True)
            for start, end in self._within(string_id, string[0])
        ]

    def _within(self, string_id: int, string: str) -> list[Span]:
        if string_id not in self._known:
            words = [self._words[token] for token in self._tokens_of_strings[string_id].tolist()]
            self._known[string_id] = token_spans(string, words, self._language)
        return self._known[string_id]


@dataclass(frozen=True)
class AlignedPair:
    """A pair of sentences with its links. Link (i, j) joins source token i and target token j, counted from 0.

    `str()` gives the links as `0-0 1-2`.
    """

    source: str
    target: str
    links: list[tuple[int, int]]
    _number: int = field(repr=False, compare=False)
    _tokenizations: list[_Tokenization] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return " ".join(f"{i}-{j}" for i, j in self.links)

    @cached_property
    def source_spans(self) -> list[Span]:
        """The (start, end) of each source token's characters."""
        return self._tokenizations[0].spans(self._number, self.source)

    @cached_property
    def target_spans(self) -> list[Span]:
        """The same for the target."""
        return self._tokenizations[1].spans(self._number, self.target)

    @property
    def offsets(self) -> list[tuple[Span, Span]]:
        """Each link as the (start, end) of its characters in `source` and in `target`."""
        return [(self.source_spans[i], self.target_spans[j]) for i, j in self.links]

    @property
    def words(self) -> list[tuple[str, str]]:
        """Each link as its two tokens, exactly as they are written."""
        return [(self.source[slice(*left)], self.target[slice(*right)]) for left, right in self.offsets]


class AlignedBatch(NamedTuple):
    """`links` has a row for each pair, whose values are (i, j)."""

    lines: ParallelLines
    links: Ragged
    tokenizations: list[_Tokenization]

    def alignments(self) -> Iterator[AlignedPair]:
        links = list(zip(*self.links.values.T.tolist(), strict=True))
        for number, (start, stop) in enumerate(pairwise(self.links.offsets.tolist())):
            pair = self.lines.source[number], self.lines.target[number]
            yield AlignedPair(*pair, links[start:stop], number, self.tokenizations)

    def text(self) -> str:
        """A line of i-j links for each pair."""
        distinct, places = np.unique(self.links.values @ (1 << 32, 1), return_inverse=True)
        names = np.array([f"{link >> 32}-{link & 0xFFFFFFFF}" for link in distinct.tolist()], object)[places].tolist()
        return "".join([" ".join(names[start:stop]) + "\n" for start, stop in pairwise(self.links.offsets.tolist())])


def _given_tokens(table: TokenTable, lines: EncodedLines) -> np.ndarray:
    """The string that each token is part of, or -1 for punctuation that is attached to a word."""
    tokens = table.tokens_of_strings.take(lines.strings.values)
    is_word, owners = table.is_word[tokens.values], tokens.owners
    return np.where(is_word | (tokens.where(is_word).lengths[owners] == 0), owners, -1)


def _align_batch(aligner: Aligner, lines: ParallelLines, sides: list[EncodedLines], pretokenized: bool) -> AlignedBatch:
    tokens = sides[0].tokens, sides[1].tokens
    ends = aligner.link(tokens, line_spans(tokens))
    starts = [side.strings.offsets if pretokenized else side.tokens.offsets for side in sides]
    if pretokenized:
        ends = np.column_stack(list(map(np.take, map(_given_tokens, aligner.tables, sides), ends.T)))
        ends = np.column_stack(np.divmod(np.unique(ends[(ends >= 0).all(axis=1)] @ (1 << 32, 1)), 1 << 32))
    links = Ragged(ends[:, 0].searchsorted(starts[0]), ends)
    ends -= np.column_stack(starts)[links.owners]
    tokenizations = [_Tokenization(*side, pretokenized) for side in zip(aligner.tables, sides, strict=True)]
    return AlignedBatch(lines, links, tokenizations)


def _align_each(aligner: Aligner, batches: Iterator[ParallelLines], pretokenized: bool) -> Iterator[AlignedBatch]:
    """Encoding holds Python's lock and linking does not, so one batch is linked while the next is encoded."""
    pending: deque[Future[AlignedBatch]] = deque()
    with ThreadPoolExecutor(1) as pool:
        for lines in batches:
            aligner = aligner.bounded()
            pending.append(pool.submit(_align_batch, aligner, lines, aligner.encode(lines), pretokenized))
            if len(pending) > (aligner.threads > 1):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def align_batches(
    model: Model,
    source: ParallelInput,
    target: ParallelInput | None,
    settings: AlignSettings,
    options: ParallelOptions,
    threads: int | None,
) -> Iterator[AlignedBatch]:
    vectors = open_model(model)
    aligner = Aligner(vectors.source, vectors.target, thread_count(threads))
    batches = checked_batches(vectors, source, target, options)
    return _align_each(aligner, batches, settings.pretokenized)


def align(
    model: Model,
    source: ParallelInput,
    target: ParallelInput | None = None,
    *,
    pretokenized: bool = AlignSettings.pretokenized,
    threads: int | None = None,
    **options: Unpack[ParallelKeywords],
) -> Iterator[AlignedPair]:
    """Link the words of each pair of parallel text, given as `read_parallel` takes it. It is read as it is needed.

    The tokens are those of the model's preprocessing or, with `pretokenized`, the strings between spaces.
    """
    batches = align_batches(model, source, target, AlignSettings(pretokenized), ParallelOptions.given(options), threads)
    return chain.from_iterable(batch.alignments() for batch in batches)
