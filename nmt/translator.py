"""A trained translator: raw text in, detokenised text out."""

import copy
import heapq
import io
from collections.abc import Iterable, Iterator, Mapping, Sized
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Unpack, overload

import numpy as np
import torch

from morphemb.io.encodings import Encoding
from morphemb.metrics.table_arguments import TableArgument
from morphemb.runtime.arguments import check_string, each_string, string_list
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.outputs import read_consistently
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import StrPath
from nmt.data.sentences import split_sentences
from nmt.data.splitting import group_sentences, sentences_together
from nmt.data.vocabulary import WORD_START
from nmt.decoding.glossary import Glossary
from nmt.decoding.omissions import Translated, search_whole
from nmt.decoding.reading import Reader
from nmt.decoding.searcher import Searcher
from nmt.decoding.segments import Segment
from nmt.decoding.writing import written_words
from nmt.devices import choose_device, computing
from nmt.folder import ModelSpec, read_spec
from nmt.models.model import Model
from nmt.settings import Search, SearchKeywords
from nmt.weights import load_model

# Input is read and sorted by length in blocks of about this many characters.
_BLOCK_CHARACTERS = 200_000
# The matrix of attention grows with the square of a line's length.
_MOST_ALIGNED_UNITS = 10_000
_PROBES = 20


class TranslateKeywords(SearchKeywords, total=False):
    """The fields of `Search`, and a table of terms or what `Translator.glossary` has made of one."""

    glossary: Glossary | TableArgument | None


class Translation(NamedTuple):
    """`score` is the log-probability divided by the length penalty, summed over the line's sentences."""

    text: str
    score: float


class Alignment(NamedTuple):
    """`weights[i, j]` is the attention on unit j of the source while unit i of the target is written."""

    source: list[str]
    target: list[str]
    weights: np.ndarray


class _Output(NamedTuple):
    """The tokens of one segment, linked to those of the line's earlier segments."""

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
    """Threads may share one, and it can be pickled and copied. Its methods take `glossary` and `Search`'s fields."""

    def __init__(self, spec: ModelSpec, model: Model, threads: int | None = None) -> None:
        self.spec, self.model, self.threads = spec, model, threads
        self._reader, self._searcher = Reader(spec), Searcher(spec, model)
        self._sentences_together = spec.line_shape.sentences

    def __getstate__(self) -> dict[str, Any]:
        # oneDNN's packed weights can be neither pickled nor copied, and are quickly made again.
        return {**vars(self), "_searcher": Searcher(self.spec, self.model)}

    @classmethod
    def load(
        cls, folder: StrPath, device: str | torch.device | None = None, threads: int | None = None
    ) -> "Translator":
        """Open the folder that `train` wrote. By default it runs on a GPU if there is one."""
        chosen = choose_device(device)

        def read() -> "Translator":
            spec = read_spec(folder)
            return cls(spec, load_model(folder, spec).to(chosen), threads)

        with computing(threads):
            return read_consistently(folder, read)

    def glossary(self, table: Glossary | TableArgument, encoding: Encoding = None) -> Glossary:
        """Read and analyse a file, dict, DataFrame or list of terms and their translations, for use in many calls."""
        if not isinstance(table, Glossary):
            return Glossary(table, self.spec, encoding)
        if table.spec is not self.spec:
            raise MorphembError("This glossary was prepared by another translator. Give its table instead.")
        return table

    def _options(self, keywords: TranslateKeywords, n: int) -> tuple[Search, Glossary | None]:
        table = keywords.get("glossary")
        return _search_settings({**keywords, "glossary": None}, n), None if table is None else self.glossary(table)

    @overload
    def translate(self, text: str, **search: Unpack[TranslateKeywords]) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], **search: Unpack[TranslateKeywords]) -> list[str]: ...

    def translate(self, text: str | Iterable[str], **search: Unpack[TranslateKeywords]) -> str | list[str]:
        """One translation for each line, of all its sentences. A single string gives one, with its line breaks."""
        lines = [best[0].text for best in self.stream(text, read_ahead=True, **search)]
        return "\n".join(lines) if isinstance(text, str) else lines

    def n_best(self, lines: Iterable[str], n: int, **search: Unpack[TranslateKeywords]) -> list[list[Translation]]:
        """Up to `n` translations of each line, best first."""
        return list(self.stream(lines, n, read_ahead=True, **search))

    def sample(self, lines: Iterable[str], seed: int = 0) -> list[str]:
        """A random translation of each line: each unit is drawn from the ten likeliest. A seed repeats its draws."""
        check_range("seed", seed, 0, 2**63 - 1)
        sampler, generator = copy.copy(self), torch.Generator(self.model.device).manual_seed(seed)
        sampler._searcher = Searcher(self.spec, self.model, generator)
        return sampler.translate(string_list(lines, "the text to translate"), beam=1, whole_lines=True, batch_size=1024)

    def stream(
        self, lines: Iterable[str], n: int = 1, *, read_ahead: bool | None = None, **search: Unpack[TranslateKeywords]
    ) -> Iterator[list[Translation]]:
        """As `n_best`, but lazily, so that the input may be of any size.

        A collection or a file on disk is read a block ahead, which is about ten times as fast. A generator or a pipe
        may have to wait for its next line, so each of its lines is answered first, unless `read_ahead` is true.
        """
        settings, glossary = self._options(search, n)
        if read_ahead is None:
            read_ahead = isinstance(lines, Sized) or (isinstance(lines, io.TextIOBase) and lines.seekable())
        strings = each_string(lines.split("\n") if isinstance(lines, str) else lines, "the text to translate")
        blocks = _blocks(strings, _BLOCK_CHARACTERS if read_ahead else 0)
        return (best for block in blocks for best in self._translate_lines(block, settings, glossary, n))

    def _translate_lines(
        self, lines: list[str], search: Search, glossary: Glossary | None, n: int
    ) -> Iterator[list[Translation]]:
        copies = list(map(self._reader.copied, lines))
        prose = [line if copied is None else "" for line, copied in zip(lines, copies, strict=True)]
        found = self._translate_segments(self._segments(prose, search, glossary), search, n)
        for copied, best in zip(copies, found, strict=True):
            if copied is None:
                yield [Translation(self.spec.target.pipeline.detokenize(tokens), score) for tokens, score in best]
            else:
                yield [Translation(copied, 0.0)]

    def align(self, line: str, **search: Unpack[TranslateKeywords]) -> Alignment:
        """Translate a line, and tell where the decoder looked as it wrote each unit."""
        settings, glossary = self._options(search, 1)
        is_prose = self._reader.copied(check_string(line, "The line to align")) is None
        (segments,) = self._segments([line * is_prose], settings, glossary)
        check_range("The length of a line to align", sum(len(each.units) for each in segments), 0, _MOST_ALIGNED_UNITS)
        source: list[str] = []
        target, blocks = [], [torch.zeros(0, 0, dtype=torch.float32, device="cpu")]
        with computing(self.threads), torch.inference_mode():
            for segment, (best, *_) in chain.from_iterable(self._search(segments, settings, 1)):
                source += segment.shown_units()
                attention, rows = self._searcher.attention(segment, best.units), []
                for word in written_words(self.spec, segment, best):
                    target += word.pieces
                    # A word that the model left out, and that was put back, points to where it came from.
                    rows += [attention[step] for step in word.steps] or [torch.eye(len(segment.units))[word.position]]
                blocks.append(torch.stack(rows) if rows else attention[:0])
            return Alignment(source, target, torch.block_diag(*blocks).numpy())

    def translate_tokens(
        self, sentences: list[list[str]], search: Search, n: int = 1
    ) -> list[list[tuple[list[str], float]]]:
        """The `n` best (tokens, score) for single sentences that are already tokenised, as benchmarks have them."""
        return self._translate_segments(self._reader.token_segments(sentences, search), search, n)

    def _segments(self, lines: list[str], search: Search, glossary: Glossary | None = None) -> list[list[Segment]]:
        split = [self._reader.sentences(line, search) for line in lines]
        if any(len(sentences) > 1 for sentences in split):
            self._sentences_together = self._sentences_together or self._probe_sentences_together()
            split = [group_sentences(sentences, self._sentences_together) for sentences in split]
        return self._reader.segments(split, search, glossary)

    def _probe_sentences_together(self) -> int:
        """Format 1 does not say how many sentences its training lines had, but the model writes as many for one."""
        spec, random = self.spec, np.random.default_rng(0)
        frequent = [unit for unit in spec.source.vocabulary.units[:200] if unit.lstrip(WORD_START).isalpha()] or ["."]
        stop = spec.source.units([["."]])[0]
        length = min(round(spec.line_shape.mean), spec.settings.max_length)
        probes = ([*random.choice(frequent, length).tolist(), *stop] for _ in range(_PROBES))
        outputs = self._translate_segments([[Segment(units, units)] for units in probes], Search(), 1)
        target = spec.target.pipeline
        counts = [len(split_sentences(target.detokenize(best[0][0]), target.lang)) for best in outputs]
        # Random words draw out fewer sentences than real ones.
        return 1 if (together := sentences_together(counts)) == 1 else together + 1

    def _translate_segments(
        self, lines: list[list[Segment]], search: Search, n: int
    ) -> list[list[tuple[list[str], float]]]:
        found, results = iter(self._search(list(chain.from_iterable(lines)), search, n)), []
        for segments in lines:
            outputs = [_Output(0.0, [])]
            for segment, hypotheses in chain.from_iterable(islice(found, len(segments))):
                options = [
                    (each, [word.text for word in written_words(self.spec, segment, each)]) for each in hypotheses
                ]
                longer = (_Output(old.score + new.score, tokens, old) for old in outputs for new, tokens in options)
                outputs = heapq.nlargest(n, longer, key=lambda output: output.score)
            results.append([(output.all_tokens(), output.score) for output in outputs])
        return results

    def _search(self, segments: list[Segment], search: Search, n: int) -> list[list[Translated]]:
        with computing(self.threads), torch.inference_mode():
            searching = partial(self._searcher.search, search=search, n=n)
            if search.whole_lines or search.split_at:
                return [[each] for each in zip(segments, searching(segments), strict=True)]
            return search_whole(self.spec, segments, searching)


def _search_settings(keywords: Mapping[str, Any], n: int) -> Search:
    if isinstance(n, bool) or not isinstance(n, int | np.integer):
        raise MorphembError(f"The length of an n-best list must be a whole number, not {n!r}.")
    check_range("The length of an n-best list", n, 1, 1000)
    search = Search(**{"beam": max(n, Search.beam), **sort_settings(keywords, Search)[0]})
    if n > search.beam:
        raise MorphembError(f"A list of the {n} best needs a beam of at least {n}, not {search.beam}.")
    return search


def _blocks(lines: Iterable[str], characters: int) -> Iterator[list[str]]:
    block: list[str] = []
    size = 0
    for line in lines:
        block.append(line)
        size += len(line) + 1
        if size >= characters:
            yield block
            block, size = [], 0
    if block:
        yield block
