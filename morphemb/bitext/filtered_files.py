"""Filtering files: the pairs are judged in one pass, and those that are kept are copied in another."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, compress
from typing import IO

from morphemb.bitext.filtering import Verdicts, judge_pairs
from morphemb.bitext.inputs import Model, open_model, open_pairs
from morphemb.bitext.settings import FilterSettings
from morphemb.io.encodings import encoding_of
from morphemb.io.lines import is_stream, open_binary
from morphemb.io.options import ParallelOptions
from morphemb.io.parallel import ParallelLines
from morphemb.io.records import Records
from morphemb.io.spreadsheets import as_text, tsv_line
from morphemb.runtime.progress import hiding_notes
from morphemb.runtime.scratch import scratch_folder


def filter_files(
    model: Model,
    source: str,
    target: str | None,
    settings: FilterSettings,
    options: ParallelOptions,
    threads: int | None,
    outputs: Sequence[IO[bytes]],
    dropped: IO[bytes] | None,
) -> Verdicts:
    """With an output for each input file, its records are copied. Otherwise the sides become two files or a TSV."""
    vectors, records = open_model(model), list[Records]()
    with ExitStack() as stack:
        paths = {path: _rereadable(path, stack) for path in dict.fromkeys([source, target or source])}
        names = {own: name for path, own in paths.items() if (name := encoding_of(path, options.encoding))}
        options = options if list(paths) == list(paths.values()) else replace(options, encoding=names or None)

        def read() -> Iterator[ParallelLines]:
            with hiding_notes(bool(records)):
                stream = open_pairs(vectors, paths[source], paths[target or source], options)
            records[:] = stream.records
            return stream.batches

        def pairs() -> Iterator[tuple[str, str]]:
            return chain.from_iterable(zip(*lines, strict=True) for lines in read())

        verdicts = judge_pairs(vectors, read, settings, threads)
        kept = verdicts.kept.tolist()
        if len(outputs) == len(records) and all(own.kind != "markup" for own in records):
            for output, own in zip(outputs, records, strict=True):
                output.writelines(map(str.encode, own.copy(kept, options.encoding)))
        else:
            for pair in compress(pairs(), kept):
                lines = [tsv_line(pair)] if len(outputs) == 1 else [f"{line}\n" for line in pair]
                for output, line in zip(outputs, lines, strict=True):
                    output.write(line.encode())
        if dropped is not None:
            rows = enumerate(zip(verdicts.reasons, verdicts.scores, pairs(), strict=True), 1)
            for number, (reason, score, pair) in compress(rows, ~verdicts.kept):
                dropped.write(tsv_line([str(number), reason, f"{score:.4f}", *map(as_text, pair)]).encode())
    return verdicts


def _rereadable(path: str, stack: ExitStack) -> str:
    """A pipe can be read only once, so it is copied to a scratch file."""
    if not is_stream(path):
        return path
    copy = stack.enter_context(scratch_folder()) / "piped input"
    with open_binary(path) as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return str(copy)
