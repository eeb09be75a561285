"""`morphemb lexicon`."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import click

from morphemb.bitext.settings import GlossarySettings
from morphemb.cli.common import force_option, json_option, output_option, output_stream, threads_option
from morphemb.cli.input_options import line_options
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.cli.vector_options import query_batches, report_unknown
from morphemb.io.options import FileOptions, ParallelOptions
from morphemb.io.spreadsheets import as_text, csv_lines, tsv_line
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import LexiconSettings

_NEED_TEXT = ("min_count", "max_words", "source_column", "target_column")
_FIELDS = ("word", "score", "count", "example", "translated_example")


class _Answer(NamedTuple):
    """Each translation has the first two of _FIELDS, or all of them. A word with none is unknown."""

    word: str
    translations: list[tuple[Any, ...]]


def _from_vectors(vectors: Any, words: tuple[str, ...], options: dict[str, Any]) -> Iterator[Iterable[_Answer]]:
    if any(options[name] is not None for name in _NEED_TEXT) or (words and options["lemmas"]):
        raise click.UsageError("--min-count, --max-words, the sides' columns and --lemmas with a WORD need --parallel.")
    lemmas = bool(options.pop("lemmas"))
    given, reading = sort_settings(options, LexiconSettings, FileOptions)
    settings = LexiconSettings(**given)
    side = vectors.direction(settings.reverse)[0]
    if not words:
        yield (_Answer(*item) for item in vectors.lexicon(**given, lemmas=lemmas))
        return
    for batch in query_batches(words, side.pipeline.lang, reading):
        answers = list(
            map(_Answer, batch, vectors.translate_words(batch, settings.k, settings.reverse, settings.retrieval))
        )
        for answer in answers:
            if not answer.translations:
                report_unknown(side, answer.word)
        yield answers


def _from_text(
    vectors: Any, words: tuple[str, ...], parallel: tuple[str, str], threads: int | None, options: dict[str, Any]
) -> Iterator[Iterable[_Answer]]:
    from morphemb.bitext.glossary import glossary_terms

    if options["retrieval"] is not None:
        raise click.UsageError("With --parallel, translations are ranked by their counts, so drop --retrieval.")
    given, reading = sort_settings(options, GlossarySettings, ParallelOptions)
    settings = GlossarySettings(**given)
    lang = vectors.direction(settings.reverse)[0].pipeline.lang
    asked = list(chain.from_iterable(query_batches(words, lang, {}))) if words else []
    found = glossary_terms(vectors, *parallel, asked, settings, ParallelOptions(**reading), threads)
    for word, rows in zip(asked, found, strict=False):
        if not rows:
            click.ClickException(f"{word!r} has no translation in this text, or is a stop word.").show()
    terms = asked or [rows[0].term for rows in found]
    yield [_Answer(term, [row[1:] for row in rows]) for term, rows in zip(terms, found, strict=True)]


def _cells(answers: Iterable[_Answer]) -> Iterator[list[str]]:
    for word, translations in answers:
        for other, score, *more in translations:
            yield [word, other, f"{score:.4f}", *(as_text(str(cell)) for cell in more)]


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[WORD...]")
@setting_options(LexiconSettings)
@setting_options(GlossarySettings, "lemmas")
@output_option
@click.option("--format", type=click.Choice(["tsv", "csv"]), help="[default: tsv, unless FILE ends in .csv]")
@force_option
@json_option
@section(
    "A glossary of a text",
    click.option("--parallel", nargs=2, metavar="SRC TGT", help="Two files, or a table or TMX file twice."),
    setting_options(GlossarySettings, "min_count", "max_words"),
    setting_options(ParallelOptions, "source_column", "target_column"),
    threads_option,
)
@line_options
def command(
    model: str,
    words: tuple[str, ...],
    parallel: tuple[str, str] | None,
    output: str | None,
    format: str | None,
    threads: int | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Translate each WORD with bilingual vectors: word, translation and score, separated by tabs.

    With no WORD, write a whole dictionary, most frequent words first, without punctuation and numbers. A WORD of -
    reads one word a line from standard input. If a word has no vector, the others are still answered and the exit
    status is 1.

    With --parallel, write that text's glossary. It has terms of several words too, and each row adds a count and an
    example pair.

    \b
    Examples:
      morphemb lexicon model المفاتيح -k 3
      morphemb lexicon model --reverse -k 1 -o en-ar.tsv
      morphemb lexicon model --parallel train.ar train.en --lemmas -o glossary.csv
    """
    from morphemb.vectors.bilingual import BilingualVectors

    record, unknown = {}, []

    def answered(answers: Iterable[_Answer]) -> Iterator[_Answer]:
        for answer in answers:
            if words and not answer.translations:
                unknown.append(answer.word)
            else:
                yield answer

    with output_stream(output, force) as stream:
        vectors = BilingualVectors.load(model)
        found = (
            _from_text(vectors, words, parallel, threads, options)
            if parallel
            else _from_vectors(vectors, words, options)
        )
        batches = map(answered, found)
        if as_json:
            for word, translations in chain.from_iterable(batches):
                record[word] = [dict(zip(_FIELDS, (t[0], round(t[1], 6), *t[2:]), strict=False)) for t in translations]
            stream.write(json.dumps({"translations": record, "unknown": unknown}, ensure_ascii=False).encode() + b"\n")
        elif format == "csv" or (format is None and ".csv" in Path((output or "").lower()).suffixes):
            header = [side.pipeline.lang for side in vectors.direction(bool(options["reverse"]))]
            header += [name.replace("_", " ") for name in _FIELDS[1 : None if parallel else 2]]
            rows = ([*map(as_text, row[:2]), *row[2:]] for row in _cells(chain.from_iterable(batches)))
            stream.writelines(map(str.encode, csv_lines(chain([header], rows))))
        else:
            for batch in batches:
                stream.writelines(tsv_line(row).encode() for row in _cells(batch))
                stream.flush()
    if unknown:
        raise click.exceptions.Exit(1)
