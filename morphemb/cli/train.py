"""`morphemb train`: a command for each model, with options made from the declared settings."""

import time
from collections.abc import Mapping
from typing import Any

import click

from morphemb.cli import train_analyzer
from morphemb.cli.common import emit, force_option, json_option, threads_option
from morphemb.cli.input_options import input_options, parallel_options
from morphemb.cli.options import Decorator, SectionedGroup, section, setting_options, stack
from morphemb.cli.pipeline_options import side_pipeline_options
from morphemb.embeddings.models.settings import (
    HYBRID_PREFERRED,
    NGRAM_DEFAULTS,
    HybridSettings,
    MorphSettings,
    NgramSettings,
)
from morphemb.embeddings.settings import (
    BILINGUAL_PRESETS,
    DEFAULT_PRESET,
    PRESETS,
    CheckpointSettings,
    CrossLingualSettings,
    FurtherSettings,
    Presets,
    SkipgramSettings,
)
from morphemb.text.settings import PipelineSettings

_USUAL = ("dim", "epochs", "min_count")


def _common_options(presets: Presets, *usual: Decorator) -> Decorator:
    return stack(
        click.option("-o", "--output", metavar="MODEL", required=True, help="The folder to write."),
        *usual,
        setting_options(SkipgramSettings, *_USUAL, presets=presets),
        click.option("--preset", type=click.Choice(list(presets)), help="paper: the paper's settings on any text."),
        threads_option,
        force_option,
        json_option,
        section(
            "Skipgram",
            setting_options(SkipgramSettings, skip=_USUAL, presets=presets),
            click.option("--config", metavar="FILE", help="A TOML file of settings; options override it."),
        ),
        section(
            "Stopping and resuming",
            click.option("--resume", is_flag=True, help="Go on from MODEL.checkpoint, if a stopped run left one."),
            setting_options(CheckpointSettings),
        ),
    )


def _model_options(
    *own: Decorator, defaults: Mapping[str, Any] | None = None, preferred: Mapping[str, Any] | None = None
) -> Decorator:
    presets = {name: {**(defaults or {}), **preset} for name, preset in PRESETS.items()}
    presets[DEFAULT_PRESET] |= preferred or {}
    return stack(
        click.argument("text", nargs=-1, required=True),
        _common_options(presets, setting_options(PipelineSettings, "lang")),
        click.option(
            "--continue-from", metavar="MODEL", help="Train this model further, or start from any other vectors."
        ),
        setting_options(FurtherSettings),
        section("The model", *own),
        section("Preprocessing", setting_options(PipelineSettings, skip=["lang"])),
        input_options,
    )


def _report(started: float, as_json: bool, output: str, record: dict[str, Any], summary: str) -> None:
    from morphemb.runtime.workers import join_workers

    if join_workers().is_first:
        seconds = round(time.perf_counter() - started, 2)
        emit(as_json, {"output": output, **record, "seconds": seconds}, f"{output}: {summary}, in {seconds:.1f} s")


def _train(model: str, as_json: bool, **options: Any) -> None:
    from morphemb.embeddings.training.monolingual import train

    started = time.perf_counter()
    vectors = train(model, progress=True, distributed=True, **options)
    record = {"model": model, "words": len(vectors), "dim": vectors.dim, "settings": vectors.settings}
    summary = f"{model}, {len(vectors):,} words, {vectors.dim} dimensions"
    _report(started, as_json, options["output"], {**record, "losses": vectors.losses}, summary)


@click.group(cls=SectionedGroup)
def command() -> None:
    """Train word vectors, or an analyser. For vectors, use hybrid if in doubt.

    TEXT is files (plain, .gz, .bz2 or .xz), folders of them, corpora, or - for standard input.

    \b
    Example:
      morphemb train hybrid wiki.txt.xz -o model
    """


@command.command()
@_model_options()
def word2vec(**options: Any) -> None:
    """Skipgram with one row for each word.

    \b
    Example:
      morphemb train word2vec english.txt --lang en -o model
    """
    _train("word2vec", **options)


@command.command()
@_model_options(
    setting_options(MorphSettings),
    click.option("--lemma-only", is_flag=True, help="The lemma alone is the input: short for --word-dim 0."),
)
def morph(lemma_only: bool, word_dim: int | None, **options: Any) -> None:
    """A word's row joined to its lemma's row.

    \b
    Example:
      morphemb train morph wiki.txt.xz -o model --word-dim 100 --lemma-dim 200
    """
    if lemma_only and word_dim:
        raise click.UsageError("--lemma-only and --word-dim contradict each other.")
    _train("morph", word_dim=0 if lemma_only else word_dim, **options)


@command.command()
@_model_options(setting_options(NgramSettings), defaults=NGRAM_DEFAULTS)
def fasttext(**options: Any) -> None:
    """The mean of a word's row and its n-grams' rows.

    \b
    Example:
      morphemb train fasttext wiki.txt.xz -o model --min-n 2 --max-n 5
    """
    _train("fasttext", **options)


@command.command()
@_model_options(setting_options(HybridSettings), defaults=NGRAM_DEFAULTS, preferred=HYBRID_PREFERRED)
def hybrid(**options: Any) -> None:
    """Word, lemma and n-gram rows together, predicting lemmas.

    \b
    Examples:
      morphemb train hybrid wiki.txt.xz -o model
      morphemb train hybrid tweets.csv --column tweet -o tweets
    """
    _train("hybrid", **options)


@command.command()
@click.option("--parallel", nargs=2, required=True, metavar="SRC TGT", help="Two files, or a table or TMX file twice.")
@_common_options(
    BILINGUAL_PRESETS,
    click.option("--mono-src", "mono_source", multiple=True, metavar="TEXT", help="More source text, or a corpus."),
    click.option("--mono-tgt", "mono_target", multiple=True, metavar="TEXT", help="More target text, or a corpus."),
)
@section("Tying the languages together", setting_options(CrossLingualSettings, presets=BILINGUAL_PRESETS))
@side_pipeline_options
@parallel_options
def bilbowa(parallel: tuple[str, str], as_json: bool, **options: Any) -> None:
    """Vectors of two languages in one space, from sentence pairs.

    \b
    Examples:
      morphemb train bilbowa --parallel train.ar train.en -o ar-en
      morphemb train bilbowa --parallel train.ar train.en --preset paper --src-scheme D3 -o ar-en
    """
    from morphemb.embeddings.training.bilingual import train_bilbowa

    started = time.perf_counter()
    model = train_bilbowa(*parallel, progress=True, distributed=True, **options)
    source, target = model.source, model.target
    record = {"model": "bilbowa", "source_words": len(source), "target_words": len(target), "dim": source.dim}
    record |= {"pairs": model.training["pairs"], "settings": model.training["settings"]}
    record |= {"source_settings": source.settings, "target_settings": target.settings}
    words = f"{len(source):,} {source.pipeline.lang} and {len(target):,} {target.pipeline.lang} words"
    _report(started, as_json, options["output"], record, f"bilbowa, {words}, {source.dim} dimensions")


command.add_command(train_analyzer.command)
