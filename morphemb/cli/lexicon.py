import json
from collections.abc import Iterable
from typing import Any

import click

from morphemb.cli.common import force_option, json_option, output_stream
from morphemb.cli.input_options import line_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.cli.vector_options import query_batches, report_unknown
from morphemb.io.options import FileOptions
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import LexiconSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[WORD...]")
@setting_options(LexiconSettings)
@click.option("-o", "--output", metavar="FILE", help="Write to this file instead of standard output.")
@force_option
@json_option
@line_options
def command(model: str, words: tuple[str, ...], output: str | None, force: bool, as_json: bool, **options: Any) -> None:
    """Translate each WORD with bilingual vectors: word, translation and score, separated by tabs.

    With no WORD, write a whole dictionary, most frequent words first, without punctuation and numbers. A WORD of -
    reads one word a line from standard input. If a word has no vector, the others are still answered and the exit
    status is 1.

    \b
    Examples:
      morphemb lexicon model المفاتيح -k 3
      morphemb lexicon model --reverse -k 1 -o en-ar.tsv
    """
    from morphemb.vectors.bilingual import BilingualVectors

    given, reading = sort_settings(options, LexiconSettings, FileOptions)
    settings = LexiconSettings(**given)
    record, unknown = {}, []
    with output_stream(output, force) as stream:
        vectors = BilingualVectors.load(model)
        side = vectors.direction(settings.reverse)[0]

        def write(rows: Iterable[tuple[str, list[tuple[str, float]]]]) -> None:
            for word, best in rows:
                if words and not best:
                    unknown.append(word)
                    report_unknown(side, word)
                elif as_json:
                    record[word] = [{"word": other, "score": round(score, 6)} for other, score in best]
                else:
                    stream.write("".join(f"{word}\t{other}\t{score:.4f}\n" for other, score in best).encode())
            stream.flush()

        if words:
            for batch in query_batches(words, side.pipeline.lang, reading):
                found = vectors.translate_words(batch, settings.k, settings.reverse, settings.retrieval)
                write(zip(batch, found, strict=True))
        else:
            write(vectors.lexicon(**given))
        if as_json:
            stream.write(json.dumps({"translations": record, "unknown": unknown}, ensure_ascii=False).encode() + b"\n")
    if unknown:
        raise click.exceptions.Exit(1)
