import json

import click

from morphemb.cli.common import force_option, json_option, output_stream
from morphemb.cli.vector_options import report_unknown, retrieval_option, typed_words

# A spreadsheet would run a cell that begins with one of these as a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@")


def _is_dictionary_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not token.startswith(_FORMULA_SIGNS)


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, metavar="[WORD...]")
@click.option("-k", "count", type=click.IntRange(min=1), default=5, help="Translations of each word.")
@click.option("--reverse", is_flag=True, help="Translate from the target language into the source language.")
@retrieval_option
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="With no WORD: only the N most frequent words.")
@click.option("-o", "--output", metavar="FILE", help="Write to this file instead of standard output.")
@force_option
@json_option
def command(
    model: str,
    words: tuple[str, ...],
    count: int,
    reverse: bool,
    retrieval: str | None,
    top: int | None,
    output: str | None,
    force: bool,
    as_json: bool,
) -> None:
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

    vectors = BilingualVectors.load(model)
    side = vectors.direction(reverse)[0]
    queries = typed_words(words) if words else list(filter(_is_dictionary_word, side.spellings))[:top]
    record, unknown = {}, []
    with output_stream(output, force) as stream:
        for word, found in zip(queries, vectors.translate_words(queries, count, reverse, retrieval), strict=True):
            best = found if words else [item for item in found if _is_dictionary_word(item[0])]
            if not found:
                unknown.append(word)
            elif as_json:
                record[word] = [{"word": other, "score": round(score, 6)} for other, score in best]
            else:
                stream.write("".join(f"{word}\t{other}\t{score:.4f}\n" for other, score in best).encode())
        if as_json:
            stream.write(json.dumps({"translations": record, "unknown": unknown}, ensure_ascii=False).encode() + b"\n")
    report_unknown(side, unknown)
