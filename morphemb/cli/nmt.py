"""`morphemb nmt`. torch is imported only once a command runs."""

import os
import sys
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import click

import nmt
from morphemb.cli.common import emit, force_option, json_option, output_stream, threads_option
from morphemb.cli.input_options import line_options, parallel_options
from morphemb.cli.options import Decorator, SectionedGroup, section, setting_options
from morphemb.cli.pipeline_options import side_pipeline_options
from morphemb.io.lines import STANDARD_INPUT
from morphemb.io.options import FileOptions
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import progress_bar, warn
from morphemb.runtime.settings import declared, sort_settings
from nmt.settings import DEFAULT_PRESET, PRESETS, TRANSFORMER, Search, Settings

device_option = click.option("--device", metavar="NAME", help="cpu, cuda or cuda:N.  [default: cuda if there is one]")

_USUAL = ("architecture", "epochs", "hidden")
_SECTIONS = {
    "Network": "layers scaled_attention layer_norm lexical_shortcut copy source_dim target_dim char_kernels",
    "Transformer": "decoder_layers heads feed_forward",
    "Units": "source_units target_units lemmas bpe_merges vocabulary_size max_length",
    "Pretrained vectors": "freeze freeze_target compose_unseen vectors_mb",
    "Back-translation": "mono_ratio",
    "Stopping and choosing an epoch": "patience minutes select_by length_penalty",
}


def use_huge_pages() -> None:
    """They halve the time of a product that fills a new matrix of logits. torch reads this at its first allocation."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def _settings(*names: str) -> Decorator:
    presets = {name: asdict(preset) for name, preset in PRESETS.items()}
    return setting_options(Settings, *names, presets={**presets, "transformer": presets[DEFAULT_PRESET] | TRANSFORMER})


def _setting_sections(command: Any) -> Any:
    listed = {*_USUAL, *" ".join(_SECTIONS.values()).split()}
    rest = " ".join(item.name for item in declared(Settings) if item.name not in listed)
    for title, names in reversed({**_SECTIONS, "Optimisation": rest}.items()):
        command = section(title, _settings(*names.split()))(command)
    return command


@click.group(cls=SectionedGroup)
def command() -> None:
    """Train and run a translator.

    \b
    Example:
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en -o ar-en
      morphemb nmt translate ar-en test.ar > output.en
    """
    use_huge_pages()


@command.command()
@click.option("--train", nargs=2, metavar="SRC TGT", required=True, help="Parallel text; give a table or TMX twice.")
@click.option("--dev", nargs=2, metavar="SRC TGT", help="Chooses the checkpoint.  [default: set aside from --train]")
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to train in.")
@click.option("--embeddings", metavar="MODEL", help="Pretrained source vectors, whose preprocessing is then used.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="Settings to start from: ours, or the paper's model for a CPU (small, steady) or in full.",
)
@click.option("--config", metavar="FILE", help="A TOML file of settings; options override it.")
@click.option("--continue-from", metavar="DIR", help="Adapt this translator to the training text; DIR stays as it is.")
@click.option(
    "--replay", nargs=2, metavar="SRC TGT", help="With --continue-from: its old text, so as not to forget it."
)
@click.option("--mono-tgt", metavar="TEXT", multiple=True, help="More text in the target language, to back-translate.")
@_settings(*_USUAL)
@click.option("--resume", is_flag=True, help="Go on from DIR's checkpoint, if it has one.")
@device_option
@threads_option
@force_option
@json_option
@parallel_options
@section("Pretrained vectors", click.option("--target-embeddings", metavar="MODEL", help="Pretrained target vectors."))
@_setting_sections
@side_pipeline_options
def train(train: tuple[str, str], dev: tuple[str, str] | None, output: str, as_json: bool, **options: Any) -> None:
    """Train a translator on raw parallel text.

    \b
    Examples:
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en --embeddings vectors -o ar-en
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en --preset paper --source-units bpe -o bpe
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en --mono-tgt english.txt.xz -o ar-en
      morphemb nmt train --train medical.ar medical.en --continue-from ar-en -o medical
    """
    from morphemb.runtime.workers import join_workers

    options["mono_tgt"] = options["mono_tgt"] or None
    nmt.train(train, dev, output, progress=True, distributed=True, **options)
    if not join_workers().is_first:
        return
    record = nmt.describe_translator(output)
    best = record["best"]
    scores = f"dev BLEU {best['dev_bleu']:.2f}, word accuracy {best['dev_accuracy']:.1f}%"
    emit(as_json, record, f"{output} holds epoch {best['epoch']} of {record['epochs']}: {scores}")


@command.command()
@click.argument("folder", metavar="DIR")
@click.argument("text", default=STANDARD_INPUT)
@click.option("-o", "--output", metavar="FILE", help="Write here.  [default: standard output]")
@click.option("--n-best", metavar="N", type=int, help="Print N rows for each line: its number, a score and the text.")
@click.option("--glossary", metavar="FILE", help="A table of terms and the translations to use for them.")
@device_option
@threads_option
@force_option
@json_option
@section("Search", setting_options(Search))
@line_options
def translate(
    folder: str,
    text: str,
    output: str | None,
    n_best: int | None,
    glossary: str | None,
    device: str | None,
    threads: int | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Translate the file TEXT, or standard input: one line out for each line in.

    \b
    Examples:
      morphemb nmt translate ar-en test.ar > output.en
      echo 'أين المفاتيح؟' | morphemb nmt translate ar-en --n-best 3
      morphemb nmt translate ar-en test.ar --glossary terms.tsv
    """
    from morphemb.io.reading import read_batches

    if as_json and output:
        raise MorphembError("--json prints its result, so it does not go with -o. Redirect the output instead.")
    if glossary == text == STANDARD_INPUT:
        raise MorphembError("The glossary and the text cannot both come from standard input. Name a file for one.")
    search, reading = sort_settings(options, Search, FileOptions)
    n = 1 if n_best is None else n_best
    with output_stream(output, force) as file:
        described = nmt.describe_translator(folder)
        if not described["finished"] and described["best"]:
            warn(f"{folder} is still in training; this is its best of {described['epochs']} epochs.")
        translator = nmt.Translator.load(folder, device, threads)
        if glossary is not None:
            search["glossary"] = translator.glossary(glossary, reading.get("encoding"))
        # A wrong setting is reported before the first line is waited for.
        lists = translator.n_best([], n, **search)
        batches = read_batches(text, lang=translator.spec.source.pipeline.lang, **reading)
        if as_json:
            lists += (best for batch in batches for best in translator.stream(batch, n, **search))
            record: dict[str, Any] = {"translations": [best[0].text for best in lists]}
            emit(True, record | {"n_best": [[each._asdict() for each in best] for best in lists]}, "")
            return
        to_terminal = file is sys.stdout.buffer and sys.stdout.isatty()
        typed = text == STANDARD_INPUT and sys.stdin.isatty()
        numbers = count(1)
        with progress_bar("Translating", None, "lines", not (to_terminal or typed)) as advance:
            for batch in batches:
                for best, number in zip(translator.stream(batch, n, **search), numbers, strict=False):
                    rows = [f"{number}\t{score:.4f}\t{line}" for line, score in best] if n_best else [best[0].text]
                    file.write("\n".join([*rows, ""]).encode())
                    advance(1)
                if file is sys.stdout.buffer:
                    file.flush()
