from __future__ import annotations

from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.vector_options import lemmas_option, load_view, part_option, report_unknown, typed_words

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Part


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@click.option("-k", "count", type=click.IntRange(min=1), default=10, help="Neighbours to list.")
@click.option("--combine", is_flag=True, help="Give one list, for the sum of the words.")
@click.option("--minus", multiple=True, metavar="WORD", help="Subtract this word from the sum. Implies --combine.")
@click.option("--restrict", type=click.IntRange(min=1), metavar="N", help="Search only the N most frequent words.")
@part_option
@lemmas_option
@json_option
def command(
    model: str,
    words: tuple[str, ...],
    count: int,
    combine: bool,
    minus: tuple[str, ...],
    restrict: int | None,
    part: Part,
    lemmas: bool,
    as_json: bool,
) -> None:
    """List the words nearest to each WORD, by cosine: query, neighbour and cosine, separated by tabs.

    Type words as they are written: they go through the model's own preprocessing, and unseen ones are composed from
    their n-grams or lemma. A WORD of - reads one query a line from standard input. If a word has no vector, the others
    are still answered and the exit status is 1.

    \b
    Examples:
      morphemb neighbors model المفاتيح -k 5
      morphemb neighbors model ملك امرأة --minus رجل
    """
    vectors = load_view(model, part, lemmas)
    queries = typed_words(words)
    unknown: list[str] = []
    if combine or minus:
        label = " - ".join([" + ".join(queries), *minus])
        results = {label: vectors.most_similar(queries, minus, count, restrict)}
    else:
        is_known = dict(zip(queries, vectors.entry_vectors(queries)[1], strict=True))
        known = [query for query in is_known if is_known[query]]
        unknown = [query for query in is_known if not is_known[query]]
        results = dict(zip(known, vectors.neighbors(known, count, restrict), strict=True))

    if results:
        record = {
            query: [{"word": word, "cosine": round(cosine, 6)} for word, cosine in found]
            for query, found in results.items()
        }
        lines = [f"{query}\t{word}\t{cosine:.4f}" for query, found in results.items() for word, cosine in found]
        emit(as_json, {"neighbors": record, "unknown": unknown}, "\n".join(lines))
    report_unknown(vectors, unknown)
