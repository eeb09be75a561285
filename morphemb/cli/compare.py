"""`morphemb compare`."""

import shlex
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from morphemb.cli.common import emit, json_option, threads_option
from morphemb.cli.input_options import input_options, parallel_options
from morphemb.cli.nmt import device_option, use_huge_pages
from morphemb.cli.options import Decorator, SectionedGroup, section, setting_options, stack
from morphemb.cli.pipeline_options import pipeline_options, side_pipeline_options, typed_settings
from morphemb.compare.settings import BilingualPlan, SimilarityPlan, TranslationPlan
from morphemb.runtime.progress import note
from morphemb.runtime.settings import Setting, declared

if TYPE_CHECKING:
    from morphemb.compare.experiment import Experiment


def _list_option(item: Setting) -> Decorator:
    """Items between commas, which the settings class splits. The option may be repeated."""
    usual = ("-".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in item.default or ())
    text = f"{item.summary}  [default: {item.automatic or ','.join(usual)}]"
    return click.option(
        f"--{item.name}", metavar=item.metavar, multiple=True, callback=lambda _, __, given: given or None, help=text
    )


def _plan_options(kind: type[Any], *names: str) -> Decorator:
    items = {item.name: item for item in declared(kind)}
    return stack(
        *(_list_option(items[n]) if items[n].metavar.endswith("...") else setting_options(kind, n) for n in names)
    )


def _parallel_option(name: str, text: str) -> Decorator:
    return click.option(name, nargs=2, metavar="SRC TGT", required=True, help=text)


def _columns_option(metavar: str, table: str) -> Decorator:
    return click.option("--columns", metavar=metavar, help=f"The columns of {table}, by name or by number from 1.")


def _run_options(*more: Decorator) -> Decorator:
    return section(
        "Running",
        click.option("--dry-run", is_flag=True, help="List the steps and which are still to do. Write nothing."),
        click.option("--report-only", is_flag=True, help="Report on the finished steps. Train nothing."),
        threads_option,
        *more,
        json_option,
    )


_output_option = click.option(
    "-o", "--output", metavar="DIR", required=True, help="The folder for the steps and the report."
)


def _as_typed(context: click.Context) -> str:
    """The command with the options that decide its results."""
    words = ["morphemb", "compare", str(context.info_name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        if context.get_parameter_source(name) != ParameterSource.COMMANDLINE or name in ("report_only", "as_json"):
            continue
        value = context.params[name]
        if isinstance(value, dict):  # an encoding for each file
            value = tuple(f"{file}={encoding}".removeprefix("*=") for file, encoding in value.items())
        flag = [parameter.opts[-1]] if isinstance(parameter, click.Option) else []
        for each in value if parameter.multiple and isinstance(value, tuple) else [value]:
            words += [*flag, *([] if each is True else map(str, each if isinstance(each, tuple) else [each]))]
    return shlex.join(words)


def _run(
    kind: "type[Experiment[Any]]",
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
    experiment = kind(**options)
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


@click.group(cls=SectionedGroup)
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
@_output_option
@_plan_options(SimilarityPlan, "rows", "seeds", "vectors", "words")
@_columns_option("A,B,SCORE", "the pairs")
@_run_options()
@pipeline_options
@input_options
def similarity(**options: Any) -> None:
    """Word similarity for each model: Table 1 of Shapiro and Duh (2018).

    Arabic is run with --normalize diacritics and with full, unless one is given.

    \b
    Examples:
      morphemb compare similarity wiki/ train.ar --pairs WS353.csv -o results
      morphemb compare similarity wiki/ --pairs WS353.csv --rows morph,hybrid --vectors dim=100 -o results
    """
    from morphemb.compare.similarity.experiment import SimilarityExperiment

    _run(SimilarityExperiment, **options)


@command.command()
@_parallel_option("--train", "Parallel text; give a table or a TMX file twice.")
@_parallel_option("--dev", "Parallel text that chooses each checkpoint.")
@_parallel_option("--test", "Parallel text to translate and score.")
@_output_option
@click.option("--mono", metavar="TEXT", multiple=True, help="Text for the vectors, beside the source of --train.")
@_plan_options(TranslationPlan, "rows", "seeds", "preset", "share_vectors", "vectors", "translator")
@_run_options(device_option)
@side_pipeline_options
@parallel_options
def translation(**options: Any) -> None:
    """BLEU for each kind of source embeddings: Tables 2 to 5 of Shapiro and Duh (2018).

    \b
    Example:
      morphemb compare translation --train train.ar train.en --dev dev.ar dev.en --test test.ar test.en \\
          --mono wiki/ --rows random,word2vec,morph,fasttext -o results
    """
    from morphemb.compare.translation.experiment import TranslationExperiment

    use_huge_pages()
    _run(TranslationExperiment, **options)


@command.command()
@_parallel_option("--parallel", "Parallel text; give a table or a TMX file twice.")
@click.option("--dictionary", metavar="FILE", required=True, help="A source word and a translation in each row.")
@_output_option
@click.option("--mono-src", "mono_source", metavar="TEXT", multiple=True, help="More source text.")
@click.option("--mono-tgt", "mono_target", metavar="TEXT", multiple=True, help="More target text.")
@_columns_option("SOURCE,TARGET", "the dictionary")
@section("What to compare", _plan_options(BilingualPlan, *(item.name for item in declared(BilingualPlan))))
@_run_options()
@side_pipeline_options
@parallel_options
def bilingual(schemes: tuple[str, ...] | None, **options: Any) -> None:
    """Word translation by size, sentence length and scheme: Tables 1 and 4 to 6 of Alqaisi and O'Keefe (2019).

    \b
    Example:
      morphemb compare bilingual --parallel train.ar train.en --dictionary ar-en.txt -o results
    """
    from morphemb.compare.bilingual.experiment import BilingualExperiment

    # A Pipeline cannot tell --src-scheme D0 from its default.
    _run(BilingualExperiment, schemes=schemes or typed_settings("src_").get("scheme"), **options)
