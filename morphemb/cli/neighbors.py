from itertools import chain, compress
from typing import Any

import click

from morphemb.cli.common import command_inputs, emit, json_option
from morphemb.cli.input_options import line_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.cli.vector_options import load_view, query_batches, report_unknown
from morphemb.io.options import FileOptions
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import NeighborSettings, ViewSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@setting_options(NeighborSettings)
@click.option("--combine", is_flag=True, help="Give one list, for the sum of the words.")
@click.option("--minus", multiple=True, metavar="WORD", help="Subtract this word from the sum. Implies --combine.")
@setting_options(ViewSettings)
@json_option
@line_options
def command(
    model: str, words: tuple[str, ...], combine: bool, minus: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """List the words nearest to each WORD, by cosine: query, neighbour and cosine, separated by tabs.

    Type words as they are written: they go through the model's own preprocessing, and unseen ones are composed from
    their n-grams or lemma. A WORD of - reads one query a line from standard input. If a word has no vector, the others
    are still answered and the exit status is 1.

    A model with lemmas lists one word for each lemma, other than the query's own, unless --forms is given.

    \b
    Examples:
      morphemb neighbors model المفاتيح -k 5
      morphemb neighbors model المفاتيح --forms
      morphemb neighbors model ملك امرأة --minus رجل
    """
    from morphemb.runtime.output_checks import check_standard_output

    check_standard_output(command_inputs())
    search, view, reading = sort_settings(options, NeighborSettings, ViewSettings, FileOptions)
    NeighborSettings(**search)
    vectors = load_view(model, ViewSettings(**view))
    batches = query_batches(words, vectors.pipeline.lang, reading)
    record: dict[str, Any] = {}
    unknown: dict[str, None] = {}

    def answer(query: str, found: list[tuple[str, float]]) -> None:
        if as_json:
            record[query] = [{"word": word, "cosine": round(cosine, 6)} for word, cosine in found]
        else:
            click.echo("".join(f"{query}\t{word}\t{cosine:.4f}\n" for word, cosine in found), nl=False)

    if combine or minus:
        queries = list(chain.from_iterable(batches))
        answer(" - ".join([" + ".join(queries), *minus]), vectors.most_similar(queries, minus, **search))
    for batch in batches:
        has_vector = vectors.entry_vectors(batch)[1].tolist()
        results = iter(vectors.neighbors(list(compress(batch, has_vector)), **search))
        for query, is_known in zip(batch, has_vector, strict=True):
            if is_known:
                answer(query, next(results))
            else:
                unknown[query] = None
                report_unknown(vectors, query)
    if as_json:
        emit(as_json, {"neighbors": record, "unknown": list(unknown)}, "")
    if unknown:
        raise click.exceptions.Exit(1)
