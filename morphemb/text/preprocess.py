"""Text in, text out: tokens, lemmas or joined words, with one line for each line."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress, count
from typing import Unpack

import numpy as np

from morphemb.context.lattice import LINE_END
from morphemb.context.model import ContextModel
from morphemb.io.lines import STANDARD_INPUT, split_lines
from morphemb.io.options import InputKeywords, InputOptions, ParallelKeywords
from morphemb.io.parallel import ParallelInput, read_parallel, within_length
from morphemb.io.sources import Sentences, TextFiles, TextInput, list_inputs
from morphemb.languages.registry import DEFAULT_TARGET
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import progress_bar
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.threads import thread_count
from morphemb.text import entries
from morphemb.text.annotations import conllu_sentence, json_line
from morphemb.text.pipeline import Expansion, Pipeline
from morphemb.text.preprocess_settings import ANNOTATED_OUTPUTS, JOINED_OUTPUTS, PairFilter, PreprocessSettings
from morphemb.text.processor import Segments
from morphemb.text.rendering import render_blocks, rows_of_lines, take_bytes, without_final_spaces
from morphemb.text.word_lattice import WordLattice

_COLUMNS: dict[str, Callable[[Expansion | Segments], Sequence[str]]] = {
    "tokens": lambda found: found.words,
    "lemmas": lambda found: found.lemmas,
    "roots": lambda found: [root or lemma for root, lemma in zip(found.roots, found.lemmas, strict=True)],
    "word-lemma": lambda found: list(map(":".join, zip(found.words, found.lemmas, strict=True))),
}
_LINE_FEED = np.array([ord("\n")], np.uint8)
# The analyser learns from exactly this much, so the result does not depend on how the text is stored or piped.
_LEARNING_BYTES = 8_000_000


def _learns(pipeline: Pipeline, settings: PreprocessSettings) -> bool:
    """Whether an analyser will run that has yet to learn from the text, which it must then read first."""
    if not settings.learn or settings.output in JOINED_OUTPUTS or pipeline.evidence is not None:
        return False
    default = None if settings.output == "tokens" else pipeline.language.default_analyzer
    return bool(pipeline.analyzer or default) and pipeline.can_segment and not pipeline.needs_context


def _rendered(tokens: Sequence[str], rows: Ragged, spell: Callable[[str], str]) -> str:
    """A line for each row, in which every token is followed by a space."""
    spaced = np.array([token + " " for token in tokens], object)[rows.values]
    return spell("".join(np.insert(spaced, rows.offsets[1:], "\n").tolist()))


@dataclass(frozen=True)
class _Job:
    text: TextFiles
    settings: PreprocessSettings
    spell: Callable[[str], str]
    threads: int

    def output(self, pipeline: Pipeline, learn: bool, progress: bool) -> Iterator[bytes]:
        text, is_annotated = self.text, self.settings.output in ANNOTATED_OUTPUTS
        with progress_bar("Preprocessing", text.size and text.size / 1e6, "MB", progress) as advance:
            reader = text.streams if is_annotated else partial(entries.text_streams, text, pipeline)
            streams = reader(lambda size: advance(size / 1e6))
            blocks: Iterator[bytes] = (block for stream in streams for block in stream.blocks)
            if learn:
                head = list(take_bytes(blocks, _LEARNING_BYTES))
                sample = b"".join(head)[:_LEARNING_BYTES].decode(errors="ignore")
                pipeline, blocks = pipeline.learn([entries.in_script(text, pipeline)(sample)]), chain(head, blocks)
            if is_annotated:
                yield from self._annotated(pipeline, blocks)
            elif (pipeline.processor.rewrites or self.settings.output != "tokens") and pipeline.processor.context_model:
                yield from without_final_spaces(self._in_context(pipeline, pipeline.processor.context_model, blocks))
            else:
                yield from without_final_spaces(self._string_by_string(pipeline, blocks))
        text.report_columns()

    def _string_by_string(self, pipeline: Pipeline, blocks: Iterator[bytes]) -> Iterator[bytes]:
        tags_checked = self.settings.output == "tokens"

        def render(strings: Sequence[str]) -> Ragged:
            nonlocal tags_checked
            counts = np.ones(len(strings), np.int64)
            found = entries.expand_strings(self.text, pipeline, strings, counts, self.threads, learn=False)
            if not tags_checked:
                entries.check_tags(self.text, found)
                tags_checked = True
            tokens = _COLUMNS[self.settings.output](found)
            return rows_of_lines(_rendered(tokens, Ragged(found.offsets, found.entry_ids), self.spell))

        return render_blocks(blocks, render, _LINE_FEED, self.text.live)

    def _in_context(self, pipeline: Pipeline, model: ContextModel, blocks: Iterator[bytes]) -> Iterator[bytes]:
        words, in_script = WordLattice(pipeline.processor), entries.in_script(self.text, pipeline)

        def first_rows(strings: Sequence[str]) -> Ragged:
            return words.add_strings(list(map(in_script, strings)), self.threads)[0]

        pieces = render_blocks(blocks, first_rows, np.array([LINE_END], np.int32), self.text.live)
        numbered = (np.frombuffer(piece, np.int32) for piece in pieces)
        # The output for each row of the lattice, once it has been chosen.
        written, is_written = np.array([b"\n"], object), np.array([True])
        for rows in words.lattice.best_paths(numbered, model.table, 1 if self.text.live else self.threads):
            if len(written) < (size := len(words.lattice)):
                written, is_written = (np.append(part, np.zeros(size, part.dtype)) for part in (written, is_written))
            if len(new := np.unique(rows[~is_written[rows]])):
                found = pipeline.processor.segments(*words.analyses(new.tolist()))
                sizes = np.bincount(np.asarray(found.owners, np.int64), minlength=len(new))
                each = Ragged.from_lengths(sizes, np.arange(len(found.words)))
                lines = _rendered(_COLUMNS[self.settings.output](found), each, self.spell).encode().split(b"\n")
                written[new], is_written[new] = np.array(lines[:-1], object), True
            yield b"".join(written[rows].tolist())

    def _annotated(self, pipeline: Pipeline, blocks: Iterator[bytes]) -> Iterator[bytes]:
        in_script, numbers, alternatives = entries.in_script(self.text, pipeline), count(1), self.settings.alternatives
        for given in split_lines(blocks, self.text.name):
            lines = list(map(in_script, given))
            pairs = zip(lines, pipeline.analyze_lines(lines, alternatives), strict=True)
            if self.settings.output == "conllu":
                yield "".join([conllu_sentence(next(numbers), *pair, pipeline) for pair in pairs]).encode()
            else:
                yield "".join([json_line(*pair, alternatives > 0) for pair in pairs]).encode()


def _check_annotation(text: TextFiles, pipeline: Pipeline, output: str) -> None:
    if text.analyzed:
        raise MorphembError(f"--output {output} is for raw text, and {text.name} is read as {text.format}.")
    if output == "conllu" and pipeline.stop_words:
        raise MorphembError("CoNLL-U holds every word of a sentence. Leave out --stop-words, or use --output jsonl.")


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
    if settings.output in ANNOTATED_OUTPUTS:
        _check_annotation(files, pipeline, settings.output)
    lemmas = None if settings.output in ANNOTATED_OUTPUTS else settings.output != "tokens"
    pipeline = entries.pipeline_for(files, pipeline, lemmas)
    return _Job(files, settings, spell, threads).output(pipeline, learn and not files.analyzed, progress)


def preprocess(
    text: TextInput,
    pipeline: Pipeline | None = None,
    *,
    output: str = PreprocessSettings.output,
    to_buckwalter: bool = PreprocessSettings.to_buckwalter,
    learn: bool = PreprocessSettings.learn,
    alternatives: int = PreprocessSettings.alternatives,
    threads: int | None = None,
    **options: Unpack[InputKeywords],
) -> Iterator[str]:
    """One line for each line of `text`, which is given and read as in `build_corpus`.

    `output` is tokens, lemmas, roots or word-lemma, which match token for token; or, for text that is already
    segmented, joined (clitics) or detokenized (punctuation too). jsonl gives whole analyses with their places, and
    conllu gives them in several lines for each line. An analyser that has learnt nothing yet first learns the names
    and spellings of the first 8 MB, unless `learn` is false.
    """
    settings = PreprocessSettings(output, to_buckwalter, learn, alternatives)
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
    if PreprocessSettings(output, to_buckwalter, learn).output in ANNOTATED_OUTPUTS:
        raise MorphembError(f"--output {output} is not for parallel text. Preprocess each side alone.")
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
