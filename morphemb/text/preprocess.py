"""Text in, text out: tokens, lemmas or joined words, with one line for each line."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from morphemb.io.formats import InputOptions, utf8_lines
from morphemb.io.lines import PathLike
from morphemb.io.parallel import check_languages, read_parallel, within_length
from morphemb.io.sources import Sentences, Text, TextFiles, list_inputs
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import progress_bar
from morphemb.runtime.threads import thread_count
from morphemb.text import buckwalter, entries
from morphemb.text.pipeline import Expansion, Pipeline
from morphemb.text.rendering import render_blocks, take_bytes

_COLUMNS: dict[str, Callable[[Expansion], Sequence[str]]] = {
    "tokens": lambda found: found.words,
    "lemmas": lambda found: found.lemmas,
    "roots": lambda found: [root or lemma for root, lemma in zip(found.roots, found.lemmas, strict=True)],
    "word-lemma": lambda found: list(map(":".join, zip(found.words, found.lemmas, strict=True))),
}
_JOINED = ("joined", "detokenized")
OUTPUTS = (*_COLUMNS, *_JOINED)
# The analyser learns from exactly this much, so the result does not depend on how the text is stored or piped.
_LEARNING_BYTES = 8_000_000


def _learn(text: TextFiles, pipeline: Pipeline, head: list[bytes]) -> Pipeline:
    def lines() -> Iterator[str]:
        sample = b"".join(head)[:_LEARNING_BYTES].decode(errors="ignore")
        yield buckwalter.from_buckwalter(sample) if text.options.from_buckwalter else sample

    return pipeline.learn(lines())


def _token_blocks(
    text: TextFiles,
    pipeline: Pipeline,
    output: str,
    spell: Callable[[str], str],
    threads: int,
    learn: bool,
    progress: bool,
) -> Iterator[bytes]:
    tags_checked = output == "tokens"

    def render(strings: Sequence[str]) -> str:
        nonlocal tags_checked
        found = entries.expand_strings(text, pipeline, strings, np.ones(len(strings), np.int64), threads, learn=False)
        if not tags_checked:
            entries.check_tags(text, found)
            tags_checked = True
        tokens = np.array([token + " " for token in _COLUMNS[output](found)], object)[found.entry_ids]
        return spell("".join(np.insert(tokens, found.offsets[1:], "\n").tolist()))

    with progress_bar("Preprocessing", text.size and text.size / 1e6, "MB", progress) as advance:
        sources = entries.text_sources(text, pipeline, lambda size: advance(size / 1e6))
        blocks = (block for source in sources for block in source.blocks)
        head = list(take_bytes(blocks, _LEARNING_BYTES))
        if learn and pipeline.evidence is None:
            pipeline = _learn(text, pipeline, head)
        yield from render_blocks(chain(head, blocks), render)


def _joined_blocks(text: TextFiles, pipeline: Pipeline, output: str, spell: Callable[[str], str]) -> Iterator[bytes]:
    from morphemb.languages.arabic.segmentation.joining import join_clitics

    if text.analyzed:
        raise MorphembError(f"Only segmented plain text can be joined, and {text.name} is read as {text.format}.")
    join = pipeline.detokenize if output == "detokenized" else " ".join
    for lines in utf8_lines((block for source in text.sources() for block in source.blocks), text.name):
        arabic = map(buckwalter.from_buckwalter, lines) if text.options.from_buckwalter else lines
        yield spell("".join([join(join_clitics(line.split())) + "\n" for line in arabic])).encode()


def preprocess_blocks(
    text: Text,
    pipeline: Pipeline | None = None,
    *,
    output: str = "tokens",
    to_buckwalter: bool = False,
    learn: bool = True,
    threads: int | None = None,
    progress: bool = False,
    **input_options: Any,
) -> Iterator[bytes]:
    """`preprocess`'s lines as pieces of UTF-8, to write to a file."""
    if output not in OUTPUTS:
        raise MorphembError(f"There is no output {output!r}. Use {', '.join(OUTPUTS)}.")
    threads = thread_count(threads)
    files = TextFiles(list_inputs(text), InputOptions(**input_options), threads)
    spell = buckwalter.to_buckwalter if to_buckwalter else str
    if output in _JOINED:
        return _joined_blocks(files, pipeline or Pipeline(), output, spell)
    pipeline = entries.pipeline_for(files, pipeline, lemmas=output != "tokens")
    return _token_blocks(files, pipeline, output, spell, threads, learn, progress)


def preprocess(
    text: Text,
    pipeline: Pipeline | None = None,
    *,
    output: str = "tokens",
    to_buckwalter: bool = False,
    learn: bool = True,
    threads: int | None = None,
    **input_options: Any,
) -> Iterator[str]:
    """One line for each line of the files, folders or Sentences in `text`; `input_options` are as in `build_corpus`.

    `output` is tokens, lemmas, roots or word-lemma, which match token for token; or, for text that is already
    segmented, joined (clitics) or detokenized (punctuation too). An analyser that has learnt nothing yet first
    learns the names and spelling habits of the first 8 MB, unless `learn` is false.
    """
    blocks = preprocess_blocks(
        text, pipeline, output=output, to_buckwalter=to_buckwalter, learn=learn, threads=threads, **input_options
    )
    return (line for lines in utf8_lines(blocks, "the output") for line in lines)


@dataclass(frozen=True)
class ParallelText:
    """`kept` says which of the input's pairs these are."""

    source: list[str]
    target: list[str]
    kept: np.ndarray


def preprocess_parallel(
    source: PathLike,
    target: PathLike | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    *,
    min_length: int | None = None,
    max_length: int | None = None,
    max_ratio: float | None = None,
    output: str = "tokens",
    to_buckwalter: bool = False,
    learn: bool = True,
    threads: int | None = None,
    encoding: str | None = None,
    input_format: str = "auto",
    from_buckwalter: bool = False,
) -> ParallelText:
    """Preprocess two files or one TSV, then keep the pairs whose sides both have a fitting number of tokens.

    With no bound, every pair is kept; with any, `min_length` is 1 unless given. Buckwalter applies to Arabic sides.
    """
    if min_length is None:
        min_length = 0 if max_length is None and max_ratio is None else 1
    within_length([], [], max_length, min_length, max_ratio)  # refuses bad bounds before the work
    pipelines = source_pipeline or Pipeline(), target_pipeline or Pipeline(lang="en")
    sides = read_parallel(source, target, encoding, input_format)
    check_languages(*sides, pipelines[0].lang, pipelines[1].lang)
    done = []
    for lines, pipeline in zip(sides, pipelines, strict=True):
        arabic = pipeline.lang in ARABIC_LANGUAGES
        spelling = {"from_buckwalter": from_buckwalter and arabic, "to_buckwalter": to_buckwalter and arabic}
        side = preprocess(
            Sentences(lines), pipeline, output=output, learn=learn, threads=threads, input_format="text", **spelling
        )
        done.append(list(side))
    source_lengths, target_lengths = ([line.count(" ") + bool(line) for line in side] for side in done)
    kept = within_length(source_lengths, target_lengths, max_length, min_length, max_ratio)
    return ParallelText(list(compress(done[0], kept)), list(compress(done[1], kept)), kept)
