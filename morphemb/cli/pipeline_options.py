"""The options that describe a Pipeline, for one text or for the two sides of a parallel text."""

import functools
from typing import TYPE_CHECKING, Any

import click

from morphemb.cli.options import Command
from morphemb.languages.arabic.segmentation.schemes import SCHEMES

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline

like_option = click.option(
    "--like", metavar="CORPUS|MODEL", help="Use this one's text settings, and what it learnt of its words."
)


def stored_or_given(like: str | None, pipeline: "Pipeline | None") -> "Pipeline | None":
    if like is None:
        return pipeline
    if pipeline is not None:
        raise click.UsageError("--like supplies the text options, so give none beside it.")
    from morphemb.corpus.corpus import KIND, Corpus
    from morphemb.runtime.storage import artefact_kind
    from morphemb.vectors.vectors import Vectors

    return Corpus.load(like).pipeline if artefact_kind(like) == KIND else Vectors.load(like).pipeline


def _options(lang: str) -> dict[str, dict[str, Any]]:
    return {
        "lang": {"metavar": "CODE", "help": f"The text's language, as an ISO 639 code.  [default: {lang}]"},
        "normalize": {
            "type": click.Choice(["full", "diacritics", "none", "red", "enr"], case_sensitive=False),
            "help": "For Arabic: full (or red) drops diacritics and unifies alefs and ya; diacritics only drops them; "
            "enr restores hamzas and ya.  [default: full; none for pretokenized text]",
        },
        "pretokenized": {"is_flag": True, "help": "Take the text as it is, split at whitespace only."},
        "lowercase": {"is_flag": True, "help": "Lower-case the text."},
        "scheme": {"metavar": "NAME", "help": f"Which Arabic clitics split off: {', '.join(SCHEMES)}.  [default: D0]"},
        "analyzer": {
            "metavar": "NAME|FILE",
            "help": "Where lemmas come from: a camel-tools database by name or path, bert, or simplemma.  "
            "[default: almor-msa-r13 for Arabic, else simplemma]",
        },
        "stop_words": {"metavar": "builtin|FILE", "help": "Drop the built-in stop words, or those listed in a file."},
    }


def _add_pipeline(command: Command, argument: str, prefix: str, lang: str) -> Command:
    options = _options(lang)

    @functools.wraps(command)
    def with_pipeline(*args: Any, **values: Any) -> Any:
        from morphemb.text.pipeline import Pipeline

        settings = {name: value for name in options if (value := values.pop(prefix + name))}
        pipeline = Pipeline(**{"lang": lang, **settings}) if settings else None
        return command(*args, **values, **{argument: pipeline})

    for name, attributes in reversed(options.items()):
        click.option(f"--{prefix}{name}".replace("_", "-"), **attributes)(with_pipeline)
    return with_pipeline


def pipeline_options(command: Command) -> Command:
    """Pass `pipeline`: None if no option was given, so that a corpus's or model's own applies."""
    return _add_pipeline(command, "pipeline", "", "ar")


def side_pipeline_options(command: Command) -> Command:
    """Pass `source_pipeline` and `target_pipeline`, each None if none of its options was given."""
    command = _add_pipeline(command, "target_pipeline", "tgt_", "en")
    return source_pipeline_options(command)


def source_pipeline_options(command: Command) -> Command:
    """Pass `source_pipeline`, for a command that processes no target text."""
    return _add_pipeline(command, "source_pipeline", "src_", "ar")
