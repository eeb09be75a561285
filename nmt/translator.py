"""A trained translator: raw text in, detokenised text out."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, overload

import numpy as np
import torch

from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import StrPath
from nmt.batches import bounded_batches
from nmt.devices import choose_device, computing
from nmt.folder import Design, read_design
from nmt.network import Network
from nmt.scoring import BatchScorer, SearchWeights
from nmt.search import Hypothesis, beam_search
from nmt.settings import MAX_SENTENCE_TOKENS, Search, check_names
from nmt.splitting import split_long
from nmt.vocabulary import END, RESERVED, UNKNOWN, WORD_START
from nmt.weights import load_network

# Unless the search is exact, a hypothesis is dropped when its log-probability trails the best by this much.
PRUNING_MARGIN = 3.0
# A batch holds at most this many source positions for each of five hypotheses.
_BATCH_POSITIONS = 8192
# Input is read and sorted by length in blocks of about this many characters.
_BLOCK_CHARACTERS = 200_000


class Translation(NamedTuple):
    """`score` is the log-probability, divided by the length penalty."""

    text: str
    score: float


class Alignment(NamedTuple):
    """`weights[i, j]` is the attention on unit j of the source while unit i of the target is written."""

    source: list[str]
    target: list[str]
    weights: np.ndarray


class _Part(NamedTuple):
    """A line, or a piece of a long one: its units, and the token that each came from."""

    line: int
    units: list[str]
    tokens: list[str]


class _Output(NamedTuple):
    """Tokens, after those of the line's earlier parts."""

    score: float
    tokens: list[str]
    earlier: "_Output | None" = None

    def all_tokens(self) -> list[str]:
        parts, output = [self.tokens], self
        while output.earlier is not None:
            output = output.earlier
            parts.append(output.tokens)
        return [token for part in reversed(parts) for token in part]


class Translator:
    """The keywords of its methods are the fields of `Search`. One Translator serves one thread at a time."""

    def __init__(self, design: Design, network: Network, threads: int | None = None) -> None:
        self.design, self.network, self.threads = design, network, threads
        self._weights: dict[bool, SearchWeights] = {}

    @classmethod
    def load(cls, folder: StrPath, device: str | None = None, threads: int | None = None) -> "Translator":
        chosen = choose_device(device)
        design = read_design(folder)
        with computing(threads):
            return cls(design, load_network(folder, design).to(chosen), threads)

    @overload
    def translate(self, text: str, **search: Any) -> str: ...

    @overload
    def translate(self, text: Iterable[str], **search: Any) -> list[str]: ...

    def translate(self, text: str | Iterable[str], **search: Any) -> str | list[str]:
        """One translation for each line. A single string gives a single string, with its line breaks."""
        if isinstance(text, str):
            return "\n".join(self.translate(text.split("\n"), **search))
        return [best[0].text for best in self.stream(text, **search)]

    def n_best(self, lines: Iterable[str], n: int, **search: Any) -> list[list[Translation]]:
        """Up to `n` translations of each line, best first."""
        return list(self.stream(lines, n, **search))

    def stream(self, lines: Iterable[str], n: int = 1, **search: Any) -> Iterator[list[Translation]]:
        """As `n_best`, but reading only a block of lines ahead, so that the input may be of any size."""
        if isinstance(lines, str):
            raise MorphembError("Give a list of lines, not one string.")
        check_names(Search, search)
        check_range("The length of an n-best list", n, 1, 1000)
        settings = self._search_settings({"beam": max(n, Search.beam), **search})
        if n > settings.beam:
            raise MorphembError(f"A list of the {n} best needs a beam of at least {n}, not {settings.beam}.")
        detokenize = self.design.target.pipeline.detokenize
        for block in _blocks(lines):
            for best in self.translate_tokens(self.design.source.pipeline.tokenize_lines(block), settings, n):
                yield [Translation(detokenize(tokens), score) for tokens, score in best]

    def _search_settings(self, given: dict[str, Any]) -> Search:
        return Search(**{"length_penalty": self.design.settings.length_penalty, **given})

    @torch.inference_mode()
    def align(self, line: str) -> Alignment:
        """Translate a line, and tell where the decoder looked as it wrote each unit."""
        parts = list(self._parts(0, self.design.source.pipeline.tokens(line), self.design.settings.max_length))
        written, blocks = [], []
        for part, (best, *_) in zip(parts, self._search(parts, self._search_settings({}), 1), strict=True):
            scorer, only, rows = BatchScorer(self._weights[False], [part.units]), np.zeros(1, np.int64), []
            with computing(self.threads):
                for unit in [END, *best.units[:-1]]:
                    scorer.extend(only, np.array([unit]), only, 1)
                    rows.append(scorer.attention.cpu())
            written += self._units(best, part, keep_unknown=False)
            blocks.append(torch.cat(rows))
        source = [unit for part in parts for unit in part.units]
        spelled = ([unit.removeprefix(WORD_START) for unit in side] for side in (source, written))
        return Alignment(next(spelled), next(spelled), torch.block_diag(*blocks).numpy()[: len(written)])

    def translate_tokens(
        self, sentences: list[list[str]], search: Search, n: int = 1
    ) -> list[list[tuple[list[str], float]]]:
        """The `n` best (tokens, score) for sentences that the source Pipeline has already split."""
        limit = search.split_at or self.design.settings.max_length
        parts = [part for line, tokens in enumerate(sentences) for part in self._parts(line, tokens, limit)]
        outputs = [[_Output(0.0, [])] for _ in sentences]
        for part, hypotheses in zip(parts, self._search(parts, search, n), strict=True):
            spell = self.design.target.tokens
            options = [(found.score, spell(self._units(found, part, search.keep_unknown))) for found in hypotheses]
            longer = (_Output(old.score + score, new, old) for old in outputs[part.line] for score, new in options)
            outputs[part.line] = heapq.nlargest(n, longer, key=lambda output: output.score)
        return [[(output.all_tokens(), output.score) for output in best] for best in outputs]

    def _parts(self, line: int, tokens: list[str], limit: int) -> Iterator[_Part]:
        bpe = self.design.source.bpe
        if bpe is None:
            yield from (
                _Part(line, tokens[part], tokens[part]) for part in split_long(tokens, [1] * len(tokens), limit)
            )
            return
        pieces = [bpe.pieces(token[:MAX_SENTENCE_TOKENS]) for token in tokens]
        for part in split_long(tokens, [len(units) for units in pieces], limit):
            origins = [token for token, units in zip(tokens[part], pieces[part], strict=True) for _ in units]
            yield _Part(line, [unit for units in pieces[part] for unit in units], origins)

    @torch.inference_mode()
    def _search(self, parts: list[_Part], search: Search, n: int) -> list[list[Hypothesis]]:
        lengths = np.array([len(part.units) for part in parts], np.int64)
        # Pieces on one side only make the output longer.
        limits = 10 + lengths * (5 if self.design.target.bpe and not self.design.source.bpe else 3)
        margin = np.inf if search.exact or n > 1 else PRUNING_MARGIN
        found: list[list[Hypothesis]] = [[] for _ in parts]
        with computing(self.threads):
            for batch in bounded_batches(lengths, search.batch_size, _BATCH_POSITIONS * 5 // max(5, search.beam)):
                if search.exact not in self._weights:
                    self._weights[search.exact] = SearchWeights(self.network, search.exact)
                scorer = BatchScorer(self._weights[search.exact], [parts[index].units for index in batch])
                results = beam_search(scorer, limits[batch], search.beam, n, search.length_penalty, margin)
                for index, hypotheses in zip(batch, results, strict=True):
                    found[index] = hypotheses
        if not all(found):
            raise MorphembError("The model gives no finite scores, so its weights are damaged. Train it again.")
        return found

    def _units(self, hypothesis: Hypothesis, part: _Part, keep_unknown: bool) -> list[str]:
        target, copier = self.design.target, self.design.copier
        units: list[str] = []
        copied: set[int] = set()
        for unit, position in zip(hypothesis.units, hypothesis.attended, strict=True):
            if unit == UNKNOWN:
                if copier:
                    position = copier.choose(part.tokens, position, copied)
                    copied.add(position)
                    word = copier.spell(part.tokens[position])
                else:
                    word = "<unk>" if keep_unknown else part.tokens[position]
                units.append(WORD_START + word if target.bpe else word)
            else:
                units.append(target.vocabulary.units[unit - RESERVED])
        return units


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    size = 0
    for line in lines:
        if not isinstance(line, str):
            raise MorphembError(f"Each line to translate must be a string, not {type(line).__name__}.")
        block.append(line)
        size += len(line) + 1
        if size >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
