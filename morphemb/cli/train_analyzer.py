"""`morphemb train analyzer`."""

from typing import Any

import click

from morphemb.cli.common import emit, force_option, json_option
from morphemb.cli.eval_lemmas import gold_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.text.settings import PipelineSettings


@click.command("analyzer", cls=SectionedCommand)
@click.argument("gold", nargs=-1, required=True)
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to write, for --analyzer DIR.")
@setting_options(PipelineSettings, "lang")
@click.option(
    "--analyzer", metavar="NAME|FILE", help="The analyser to build on.  [default: the language's own, if any]"
)
@gold_options
@force_option
@json_option
def command(gold: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Lemmas and tags for any language or dialect, learnt from annotated text.

    GOLD is CoNLL-U, or a table with a word and its lemma in each row, and perhaps columns `sent`, `pos` and `feats`.

    \b
    Examples:
      morphemb train analyzer gulf.tsv --lang afb -o gulf
      morphemb train analyzer tr_boun-ud-train.conllu --lang tr -o turkish
      morphemb preprocess news.tr --analyzer turkish --output conllu
    """
    from morphemb.annotation.training import train_analyzer
    from morphemb.context.trained import FORMAT_VERSION, KIND
    from morphemb.runtime.storage import read_manifest

    train_analyzer(gold, output, **{name: value for name, value in options.items() if value is not None})
    manifest = read_manifest(output, KIND, FORMAT_VERSION)
    sizes = {name: manifest[name] for name in ("sentences", "tokens", "words", "lemmas", "tags")}
    emit(as_json, {"output": output, **sizes}, f"{output}: {', '.join(f'{n:,} {name}' for name, n in sizes.items())}")
