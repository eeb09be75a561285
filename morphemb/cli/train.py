"""`morphemb train`. An option left out is passed as None, so each default is written once, with its model."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from morphemb.cli.common import emit, encoding_option, force_option, json_option, length_options, threads_option
from morphemb.cli.corpus import input_options
from morphemb.cli.options import Command, stack
from morphemb.cli.pipeline_options import pipeline_options, side_pipeline_options
from morphemb.cli.vector_options import retrieval_option
from morphemb.runtime.errors import MorphembError


def _setting(name: str, kind: type, text: str, default: object) -> Callable[[Command], Command]:
    return click.option(name, type=kind, help=f"{text}  [default: {default}]")


def _shared_options(
    lr: object = 0.025, noise_exponent: object = 0.75, epochs: object = 5, min_count: object = 5
) -> Callable[[Command], Command]:
    return stack(
        click.option("-o", "--output", metavar="MODEL", required=True, help="The folder to write."),
        _setting("--dim", int, "Dimensions of a vector.", 300),
        _setting("--window", int, "The farthest neighbour on each side.", 5),
        _setting("--negative", int, "Negative samples for each pair.", 5),
        _setting("--sample", float, "Thin out words more frequent than this; 0 keeps all.", "1e-4"),
        _setting("--epochs", int, "Passes over the text.", epochs),
        _setting("--lr", float, "The first learning rate, which falls linearly.", lr),
        _setting("--min-count", int, "Words rarer than this get no row.", min_count),
        _setting("--noise-exponent", float, "Negatives are drawn by count to this power.", noise_exponent),
        _setting("--seed", int, "With --threads 1, a seed always gives the same bytes.", 1),
        click.option("--resume", is_flag=True, help="Go on from MODEL.checkpoint, if a stopped run left one."),
        click.option("--checkpoint-minutes", type=float, default=10, help="Save a checkpoint this often."),
        threads_option,
        force_option,
        json_option,
    )


_text_options = stack(
    click.argument("text", nargs=-1, required=True),
    click.option("--continue-from", metavar="MODEL", help="Train this model further. Its settings are the defaults."),
    pipeline_options,
    input_options,
)
_ngram_options = stack(
    _setting("--min-n", int, "The shortest character n-gram.", 3),
    _setting("--max-n", int, "The longest character n-gram.", 6),
    _setting("--buckets", int, "Hash buckets; only those in use take memory.", "2000000"),
)


def _run(
    train: Callable[..., Any],
    describe: Callable[[Any], tuple[dict[str, Any], str]],
    output: str,
    force: bool,
    resume: bool,
    checkpoint_minutes: float,
    as_json: bool,
    **options: Any,
) -> None:
    from morphemb.embeddings.training.checkpoints import Checkpoints
    from morphemb.runtime.storage import check_output, remove_folder
    from morphemb.runtime.workers import join_workers

    started, is_first = time.perf_counter(), join_workers().is_first
    final = Path(output).resolve()
    checkpoints = Checkpoints(final.parent / f"{final.name}.checkpoint", checkpoint_minutes, resume)
    if is_first:
        if checkpoints.exists and not (resume or force):
            raise MorphembError(
                f"{checkpoints.folder} holds an unfinished run. Use --resume, or --force to start again."
            )
        check_output(output, force, folder=True)
    model = train(progress=True, distributed=True, checkpoint=checkpoints, **options)
    if is_first:
        model.save(output, force)
        if checkpoints.exists:
            remove_folder(Path(checkpoints.folder))
        (record, summary), seconds = describe(model), round(time.perf_counter() - started, 2)
        emit(as_json, {"output": output, **record, "seconds": seconds}, f"{output}: {summary}, in {seconds:.1f} s")


def _train(model: str, **options: Any) -> None:
    from morphemb.embeddings.training.monolingual import train

    def describe(vectors: Any) -> tuple[dict[str, Any], str]:
        record = {"model": model, "words": len(vectors), "dim": vectors.dim, "losses": vectors.losses}
        return record, f"{model}, {len(vectors):,} words, {vectors.dim} dimensions"

    _run(partial(train, model), describe, **options)


@click.group()
def command() -> None:
    """Train word vectors.

    TEXT is files (plain, .gz, .bz2 or .xz), folders of them, corpora, or - for standard input.

    \b
    Example:
      morphemb train morph wiki.txt.xz -o model
    """


@command.command()
@_shared_options()
@_text_options
def word2vec(**options: Any) -> None:
    """Skipgram with one row for each word.

    \b
    Example:
      morphemb train word2vec english.txt --lang en -o model
    """
    _train("word2vec", **options)


@command.command()
@_shared_options()
@_setting("--word-dim", int, "Width of the word part.", "half of --dim")
@_setting("--lemma-dim", int, "Width of the lemma part.", "the rest of --dim")
@click.option("--lemma-only", is_flag=True, help="The lemma alone is the input: short for --word-dim 0.")
@_text_options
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
@_shared_options(lr=0.05, noise_exponent=0.5)
@_ngram_options
@_text_options
def fasttext(**options: Any) -> None:
    """The mean of a word's row and its n-grams' rows.

    \b
    Example:
      morphemb train fasttext wiki.txt.xz -o model --min-n 2 --max-n 5
    """
    _train("fasttext", **options)


@command.command()
@_shared_options(lr=0.05, noise_exponent=0.5)
@_setting("--word-weight", float, "The word row's share of the input.", 1)
@_setting("--lemma-weight", float, "The lemma row's share.", 2)
@_setting("--ngram-weight", float, "The n-gram rows' share.", 2)
@_setting("--output-weight", float, "How much of its lemma's output row a final vector gets.", 1)
@click.option("--centre/--no-centre", default=None, help="Subtract the mean vector.  [default: centre]")
@click.option("--damp/--no-damp", default=None, help="Shrink the directions that dominate.  [default: damp]")
@_ngram_options
@_text_options
def hybrid(**options: Any) -> None:
    """Word, lemma and n-gram rows together, predicting lemmas.

    \b
    Example:
      morphemb train hybrid wiki.txt.xz -o model
    """
    _train("hybrid", **options)


_side_models = click.Choice(["auto", "word2vec", "morph", "fasttext", "hybrid"])


@command.command()
@click.option("--parallel", nargs=2, required=True, metavar="SRC TGT", help="Two files, or one TSV named twice.")
@click.option("--mono-src", "mono_source", multiple=True, metavar="TEXT", help="More source text, or a corpus.")
@click.option("--mono-tgt", "mono_target", multiple=True, metavar="TEXT", help="More target text, or a corpus.")
@click.option("--preset", type=click.Choice(["default", "paper"]), default="default", help="paper is plain BilBOWA.")
@_shared_options(lr="0.05; paper 0.1", epochs="2; paper 12", min_count="2; paper 4")
@click.option("--src-model", "source_model", type=_side_models, help="[default: auto; paper word2vec]")
@click.option("--tgt-model", "target_model", type=_side_models, help="auto is hybrid, or fasttext with no lemmas.")
@_setting("--mean-passes", float, "Passes of BilBOWA's step over the pairs, for each epoch.", "2; paper 4")
@_setting("--mean-weight", float, "That step's rate, as a multiple of --lr.", 1)
@_setting("--contrast-passes", float, "Passes of the contrastive step, for each epoch.", "2; paper 0")
@_setting("--contrast-weight", float, "That step's rate, as a multiple of --lr.", 10)
@_setting("--pair-sample", float, "--sample for those two steps.", "1e-3; paper 1e-4")
@retrieval_option
@length_options
@click.option("--keep-case", is_flag=True, help="Do not lower-case raw text.")
@side_pipeline_options
@encoding_option
def bilbowa(parallel: tuple[str, str], **options: Any) -> None:
    """Vectors of two languages in one space, from sentence pairs.

    \b
    Examples:
      morphemb train bilbowa --parallel train.ar train.en -o ar-en
      morphemb train bilbowa --parallel train.ar train.en --preset paper --src-scheme D3 -o ar-en
    """
    from morphemb.embeddings.training.bilingual import train_bilbowa

    def describe(model: Any) -> tuple[dict[str, Any], str]:
        source, target = model.source, model.target
        record = {"model": "bilbowa", "source_words": len(source), "target_words": len(target), "dim": source.dim}
        words = f"{len(source):,} {source.pipeline.lang} and {len(target):,} {target.pipeline.lang} words"
        return {**record, "pairs": model.training["pairs"]}, f"bilbowa, {words}, {source.dim} dimensions"

    _run(partial(train_bilbowa, *parallel), describe, **options)
