"""`morphemb compare`. An option left out is not passed, so each default is written once, with its experiment."""

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from morphemb.cli.common import emit, encoding_option, json_option, threads_option
from morphemb.cli.nmt import device_option
from morphemb.cli.options import Command, stack
from morphemb.cli.pipeline_options import pipeline_options, side_pipeline_options
from morphemb.runtime.progress import note
from nmt.settings import PRESETS

if TYPE_CHECKING:
    from morphemb.compare.experiment import Experiment


def _list_option(name: str, example: str, text: str, parse: Callable[[str], Any] = str) -> Callable[[Command], Command]:
    """Items between commas. The option may be repeated."""

    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[Any] | None:
        context.meta[f"typed {parameter.name}"] = values
        try:
            return [parse(item.strip()) for value in values for item in value.replace("،", ",").split(",")] or None
        except ValueError:
            raise click.BadParameter(f"write it as {example}.") from None

    return click.option(name, metavar=example, multiple=True, callback=split, help=text)


def _setting(item: str) -> tuple[str, Any]:
    name, value = item.split("=")
    with suppress(ValueError):
        value = json.loads(value)
    return name.replace("-", "_"), value


def _range(item: str) -> tuple[int, int]:
    low, high = item.split("-")
    return int(low), int(high)


def _shared_options(seeds: str, trainer: str = "train") -> Callable[[Command], Command]:
    return stack(
        click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the steps and the report."),
        _list_option("--seeds", "1,2,3", f"A run for each.  [default: {seeds}]", int),
        _list_option("--vectors", "NAME=VALUE,...", f"Settings of `{trainer}`, such as epochs=10.", _setting),
        click.option("--dry-run", is_flag=True, help="List the steps and which are still to do. Write nothing."),
        click.option("--report-only", is_flag=True, help="Report on the finished steps. Train nothing."),
        encoding_option,
        threads_option,
        json_option,
    )


def _parallel_option(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, nargs=2, metavar="SRC TGT", required=True, help=text)


_words_option = _list_option("--words", "WORD,...", "Show these with their neighbours.  [default: six of the test's]")


def _as_typed(context: click.Context) -> str:
    """The command with the options that decide its results."""
    words = ["morphemb", "compare", str(context.info_name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        if context.get_parameter_source(name) != ParameterSource.COMMANDLINE or name in ("report_only", "as_json"):
            continue
        value = context.meta.get(f"typed {name}", context.params[name])
        flag = [parameter.opts[-1]] if isinstance(parameter, click.Option) else []
        for each in value if parameter.multiple else [value]:
            words += [*flag, *([] if each is True else map(str, each if isinstance(each, tuple) else [each]))]
    return shlex.join(words)


def _run(
    kind: "Callable[..., Experiment]",
    output: str,
    dry_run: bool,
    report_only: bool,
    threads: int | None,
    as_json: bool,
    device: str | None = None,
    **options: Any,
) -> None:
    if dry_run and report_only:
        raise click.UsageError("--dry-run and --report-only contradict each other.")
    given = {name: value for name, value in options.items() if value is not None}
    experiment = kind(**given | {name: dict(given[name]) for name in ("vectors", "translator") if name in given})
    if dry_run:
        steps = experiment.plan(output)
        lines = [f"{'to do' if step['to_do'] else 'done '}  {step['step']}" for step in steps]
        total = f"{sum(step['to_do'] for step in steps):,} of {len(steps):,} steps to do."
        emit(as_json, {"steps": steps}, "\n".join([*lines, total]))
        return
    if not report_only:
        try:
            experiment.compute(output, threads=threads, device=device, progress=True)
        except KeyboardInterrupt:
            note(f"The finished steps are kept in {output}. Run this command again as it is, and it goes on.")
            raise
    report = experiment.report(output, threads=threads, device=device, command=_as_typed(click.get_current_context()))
    emit(as_json, {"report": str(report.path), **report.results}, f"{report.summary}\n\nReport: {report.path}")


@click.group()
def command() -> None:
    """Run the papers' experiments on any data, and write JSON, Markdown, LaTeX and an HTML report.

    Finished steps are kept in DIR, which the three commands can share. Repeat a command to continue it, or change it
    to redo only what the change touches.

    \b
    Example:
      morphemb compare similarity wiki/ --pairs WS353.csv -o results
    """


@command.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--pairs", metavar="FILE", multiple=True, required=True, help="Rated word pairs; may be repeated.")
@_list_option("--columns", "A,B,SCORE", "The columns of the pairs, by name or by number from 1.")
@_list_option(
    "--rows",
    "ROW,...",
    "Of word2vec-half, word2vec, fasttext-half, fasttext, morph, lemma-only, hybrid.  [default: all]",
)
@_words_option
@_shared_options("1")
@pipeline_options
def similarity(**options: Any) -> None:
    """Word similarity for each model: Table 1 of Shapiro and Duh (2018).

    Arabic is run with --normalize diacritics and with full, unless one is given.

    \b
    Examples:
      morphemb compare similarity wiki/ train.ar --pairs WS353.csv -o results
      morphemb compare similarity wiki/ --pairs WS353.csv --rows morph,hybrid --vectors dim=100 -o results
    """
    from morphemb.compare.similarity import SimilarityExperiment

    normalize = click.get_current_context().params["normalize"]
    _run(SimilarityExperiment, normalizations=normalize and [normalize], **options)


@command.command()
@_parallel_option("--train", "Parallel text; give a TSV file twice.")
@_parallel_option("--dev", "Chooses each checkpoint.")
@_parallel_option("--test", "Is translated and scored.")
@click.option("--mono", metavar="TEXT", multiple=True, help="Text for the vectors, beside the source of --train.")
@_list_option(
    "--rows",
    "ROW,...",
    "Of random, bpe, characters, word2vec-fixed, word2vec, morph-fixed, morph, fasttext-fixed, fasttext, hybrid, "
    "default-random, default-hybrid.  [default: all]",
)
@click.option("--preset", type=click.Choice(list(PRESETS)), help="For all but the default-* rows.  [default: small]")
@_list_option("--translator", "NAME=VALUE,...", "Settings of `nmt train` for every row, such as epochs=10.", _setting)
@_shared_options("1,2,3")
@device_option
@side_pipeline_options
def translation(**options: Any) -> None:
    """BLEU for each kind of source embeddings: Tables 2 to 5 of Shapiro and Duh (2018).

    \b
    Example:
      morphemb compare translation --train train.ar train.en --dev dev.ar dev.en --test test.ar test.en \\
          --mono wiki/ --rows random,word2vec,morph,fasttext -o results
    """
    from morphemb.compare.translation import TranslationExperiment

    _run(TranslationExperiment, **options)


@command.command()
@_parallel_option("--parallel", "Two files, or one TSV named twice.")
@click.option("--dictionary", metavar="FILE", required=True, help="A source word and a translation in each row.")
@click.option("--mono-src", "mono_source", metavar="TEXT", multiple=True, help="More source text.")
@click.option("--mono-tgt", "mono_target", metavar="TEXT", multiple=True, help="More target text.")
@_list_option("--presets", "paper,default", "default runs at the largest size only.  [default: both]")
@_list_option("--dims", "100,200", "The sizes.  [default: 100,200,300]", int)
@_list_option("--lengths", "5-10,17-80", "Ranges of tokens on both sides of a pair.  [default: 5-10,17-80]", _range)
@_list_option("--schemes", "D0,D3", "Schemes for the source.  [default: D0,ATB,D3]")
@click.option("--pairs", type=int, help="Most pairs of each length that tie the languages together.  [default: 24000]")
@click.option("--keep-stop-words", is_flag=True, help="The paper drops them, and so does this by default.")
@_words_option
@_shared_options("1", "train bilbowa")
@side_pipeline_options
def bilingual(schemes: list[str] | None, **options: Any) -> None:
    """Word translation by size, sentence length and scheme: Tables 1 and 4 to 6 of Alqaisi and O'Keefe (2019).

    \b
    Example:
      morphemb compare bilingual --parallel train.ar train.en --dictionary ar-en.txt -o results
    """
    from morphemb.compare.bilingual import BilingualExperiment

    scheme = click.get_current_context().params["src_scheme"]
    if scheme and schemes:
        raise click.UsageError("Give --schemes or --src-scheme, not both.")
    _run(BilingualExperiment, schemes=[scheme] if scheme else schemes, **options)
