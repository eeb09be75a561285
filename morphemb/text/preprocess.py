"""Text in, text out: tokens, lemmas or joined words, with one line for each line."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Unpack

import numpy as np

from morphemb.io.lines import STANDARD_INPUT, split_lines
from morphemb.io.options import InputKeywords, InputOptions, ParallelKeywords
from morphemb.io.parallel import ParallelInput, read_parallel, within_length
from morphemb.io.sources import Sentences, TextFiles, TextInput, list_inputs
from morphemb.languages.language import GIVEN, SIMPLEMMA
from morphemb.languages.registry import DEFAULT_TARGET
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import progress_bar
from morphemb.runtime.threads import thread_count
from morphemb.text import entries
from morphemb.text.pipeline import Expansion, Pipeline
from morphemb.text.preprocess_settings import JOINED_OUTPUTS, PairFilter, PreprocessSettings
from morphemb.text.rendering import render_blocks, take_bytes

_COLUMNS: dict[str, Callable[[Expansion], Sequence[str]]] = {
    "tokens": lambda found: found.words,
    "lemmas": lambda found: found.lemmas,
    "roots": lambda found: [root or lemma for root, lemma in zip(found.roots, found.lemmas, strict=True)],
    "word-lemma": lambda found: list(map(":".join, zip(found.words, found.lemmas, strict=True))),
}
# The analyser learns from exactly this much, so the result does not depend on how the text is stored or piped.
_LEARNING_BYTES = 8_000_000


def _learns(pipeline: Pipeline, settings: PreprocessSettings) -> bool:
    """Whether an analyser will run that has yet to learn from the text, which it must then read first."""
    if not settings.learn or settings.output in JOINED_OUTPUTS or pipeline.evidence is not None:
        return False
    default = None if settings.output == "tokens" else pipeline.language.default_analyzer
    return (pipeline.analyzer or default) not in (None, GIVEN, SIMPLEMMA) and not pipeline.needs_context


def _token_blocks(
    text: TextFiles,
    pipeline: Pipeline,
    output: str,
    spell: Callable[[str], str],
    learn: bool,
    threads: int,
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
        streams = entries.text_streams(text, pipeline, lambda size: advance(size / 1e6))
        blocks: Iterator[bytes] = (block for stream in streams for block in stream.blocks)
        if learn:
            head = list(take_bytes(blocks, _LEARNING_BYTES))
            sample = b"".join(head)[:_LEARNING_BYTES].decode(errors="ignore")
            pipeline, blocks = pipeline.learn([entries.in_script(text, pipeline)(sample)]), chain(head, blocks)
        yield from render_blocks(blocks, render, text.live)
    text.report_columns()


def _joined_blocks(text: TextFiles, pipeline: Pipeline, output: str, spell: Callable[[str], str]) -> Iterator[bytes]:
    if text.analyzed:
        raise MorphembError(f"Only segmented plain text can be joined, and {text.name} is read as {text.format}.")
    join = pipeline.detokenize if output == "detokenized" else " ".join
    in_script, join_clitics = entries.in_script(text, pipeline), pipeline.language.join_clitics
    for lines in split_lines((block for stream in text.streams() for block in stream.blocks), text.name):
        yield spell("".join([join(join_clitics(in_script(line).split())) + "\n" for line in lines])).encode()
    text.report_columns()


def preprocess_blocks(
    text: TextInput,
    pipeline: Pipeline | None,
    settings: PreprocessSettings,
    options: InputOptions,
    threads: int | None = None,
    progress: bool = False,
) -> Iterator[bytes]:
    """`preprocess`'s lines as pieces of UTF-8, to write to a file."""
    threads, pipeline, inputs = thread_count(threads), pipeline or Pipeline(), list_inputs(text)
    spell = entries.transliteration_of(pipeline, "--to-buckwalter").to_ascii if settings.to_buckwalter else str
    is_typed = isinstance(inputs[0], str) and inputs == [STANDARD_INPUT] and sys.stdin and sys.stdin.isatty()
    learn = _learns(pipeline, settings) and not is_typed
    files = TextFiles(inputs, options, pipeline.lang, threads, live=not learn)
    if settings.output in JOINED_OUTPUTS:
        return _joined_blocks(files, pipeline, settings.output, spell)
    pipeline = entries.pipeline_for(files, pipeline, lemmas=settings.output != "tokens")
    return _token_blocks(files, pipeline, settings.output, spell, learn and not files.analyzed, threads, progress)


def preprocess(
    text: TextInput,
    pipeline: Pipeline | None = None,
    *,
    output: str = PreprocessSettings.output,
    to_buckwalter: bool = PreprocessSettings.to_buckwalter,
    learn: bool = PreprocessSettings.learn,
    threads: int | None = None,
    **options: Unpack[InputKeywords],
) -> Iterator[str]:
    """One line for each line of `text`, which is given and read as in `build_corpus`.

    `output` is tokens, lemmas, roots or word-lemma, which match token for token; or, for text that is already
    segmented, joined (clitics) or detokenized (punctuation too). An analyser that has learnt nothing yet first
    learns the names and spellings of the first 8 MB, unless `learn` is false.
    """
    settings = PreprocessSettings(output, to_buckwalter, learn)
    blocks = preprocess_blocks(text, pipeline, settings, InputOptions.given(options), threads)
    return chain.from_iterable(split_lines(blocks, "the output"))


@dataclass(frozen=True)
class PreprocessedPairs:
    """`kept` says which of the input's pairs these are."""

    source: list[str]
    target: list[str]
    kept: np.ndarray


def preprocess_parallel(
    source: ParallelInput,
    target: ParallelInput | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    *,
    min_length: int | None = None,
    max_length: int | None = None,
    max_ratio: float | None = None,
    output: str = PreprocessSettings.output,
    to_buckwalter: bool = PreprocessSettings.to_buckwalter,
    learn: bool = PreprocessSettings.learn,
    threads: int | None = None,
    from_buckwalter: bool = InputOptions.from_buckwalter,
    **options: Unpack[ParallelKeywords],
) -> PreprocessedPairs:
    """Preprocess what `read_parallel` reads, then keep the pairs whose sides both have a fitting number of tokens.

    With no bound, every pair is kept; with any, `min_length` is 1 unless given. Buckwalter applies to Arabic sides.
    """
    # Bad settings are refused before the work.
    PreprocessSettings(output, to_buckwalter, learn)
    PairFilter(min_length, max_length, max_ratio)
    if min_length is None:
        min_length = 0 if max_length is None and max_ratio is None else 1
    within_length([], [], max_length, min_length, max_ratio)
    pipelines = source_pipeline or Pipeline(), target_pipeline or Pipeline(lang=DEFAULT_TARGET)
    source_lang, target_lang = (None if from_buckwalter and p.language.transliteration else p.lang for p in pipelines)
    sides = read_parallel(source, target, languages=(source_lang, target_lang), any_script=True, **options)
    done = []
    for lines, pipeline in zip(sides, pipelines, strict=True):
        applies = pipeline.language.transliteration is not None
        settings = PreprocessSettings(output, to_buckwalter and applies, learn)
        reading = InputOptions(from_buckwalter=from_buckwalter and applies)
        blocks = preprocess_blocks(Sentences(lines), pipeline, settings, reading, threads)
        done.append(list(chain.from_iterable(split_lines(blocks, "the output"))))
    source_lengths, target_lengths = ([line.count(" ") + bool(line) for line in side] for side in done)
    kept = within_length(source_lengths, target_lengths, max_length, min_length, max_ratio)
    return PreprocessedPairs(list(compress(done[0], kept)), list(compress(done[1], kept)), kept)
