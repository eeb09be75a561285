"""The options that describe a Pipeline, for one text or for the two sides of a parallel text."""

import functools
from typing import TYPE_CHECKING, Any, cast

import click

from morphemb.cli.options import Command, section, setting_options
from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET
from morphemb.runtime.settings import declared
from morphemb.text.settings import Automatic, PipelineKeywords, PipelineSettings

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


def typed_settings(prefix: str = "") -> PipelineKeywords:
    """The Pipeline's settings that were typed for the running command. `prefix` is "src_" or "tgt_" for a side."""
    given = click.get_current_context().params
    names = (item.name for item in declared(PipelineSettings))
    return cast(PipelineKeywords, {name: value for name in names if (value := given.get(prefix + name)) is not None})


def _add_pipeline(command: Command, argument: str, prefix: str, lang: str, title: str) -> Command:
    @functools.wraps(command)
    def with_pipeline(*args: Any, **values: Any) -> Any:
        from morphemb.text.pipeline import Pipeline

        for item in declared(PipelineSettings):
            del values[prefix + item.name]
        typed = typed_settings(prefix)
        pipeline = Pipeline(**PipelineKeywords(lang=Automatic(lang)) | typed) if typed else None
        return command(*args, **values, **{argument: pipeline})

    options = setting_options(PipelineSettings, prefix=prefix, presets={"": {"lang": lang}})
    return section(title, options)(with_pipeline)


def pipeline_options(command: Command) -> Command:
    """Pass `pipeline`: None if no option was given, so that a corpus's or model's own applies."""
    return _add_pipeline(command, "pipeline", "", DEFAULT_SOURCE, "Preprocessing")


def side_pipeline_options(command: Command) -> Command:
    """Pass `source_pipeline` and `target_pipeline`, each None if none of its options was given."""
    command = _add_pipeline(command, "target_pipeline", "tgt_", DEFAULT_TARGET, "Preprocessing of the target")
    return source_pipeline_options(command)


def source_pipeline_options(command: Command) -> Command:
    """Pass `source_pipeline`, for a command that processes no target text."""
    return _add_pipeline(command, "source_pipeline", "src_", DEFAULT_SOURCE, "Preprocessing of the source")
