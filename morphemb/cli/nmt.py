"""`morphemb nmt`. torch is imported only once a command runs."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import Any

import click

import nmt
from morphemb.cli.common import emit, encoding_option, force_option, json_option, output_stream, threads_option
from morphemb.cli.options import Command
from morphemb.cli.pipeline_options import side_pipeline_options
from morphemb.io.formats import read_sentences
from morphemb.io.lines import STANDARD_INPUT
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note, progress_bar
from nmt.settings import PRESETS, Search, Settings

device_option = click.option("--device", metavar="NAME", help="cpu, cuda or cuda:N.  [default: cuda if there is one]")


def _field_options(kind: type[Settings] | type[Search], defaults: dict[str, Any]) -> Callable[[Command], Command]:
    """An option for each field. One that is not given is None, so that a preset's or a file's value applies."""

    def add(command: Command) -> Command:
        for item in reversed(fields(kind)):
            flag, summary = "--" + item.name.replace("_", "-"), item.metadata["summary"]
            if item.type is bool:
                both = f"{flag}/--no-{flag[2:]}" if kind is Settings else flag
                click.option(both, is_flag=True, default=None, help=summary)(command)
                continue
            usual, *_ = values = [getattr(settings, item.name) for settings in defaults.values()]
            others = [f"{name}: {value}" for name, value in zip(defaults, values, strict=True) if value != usual]
            shown = "; ".join([f"default: {usual}", *others])
            if kind is Search and item.name == "length_penalty":
                shown = "default: the model's"
            accepted = click.Choice(item.metadata["allowed"]) if item.type is str else item.type
            click.option(flag, type=accepted, help=f"{summary}  [{shown}]")(command)
        return command

    return add


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.group()
def command() -> None:
    """Train and run a translator.

    \b
    Example:
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en -o ar-en
      morphemb nmt translate ar-en test.ar > output.en
    """


@command.command()
@click.option("--train", nargs=2, metavar="SRC TGT", required=True, help="Parallel text; give a TSV file twice.")
@click.option("--dev", nargs=2, metavar="SRC TGT", help="Chooses the checkpoint.  [default: set aside from --train]")
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to train in.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="Settings to start from: ours, or the paper's model for a CPU or in full.",
)
@click.option("--config", metavar="FILE", help="A TOML file of settings; options override it.")
@click.option("--embeddings", metavar="MODEL", help="Pretrained source vectors, whose preprocessing is then used.")
@click.option("--target-embeddings", metavar="MODEL", help="Pretrained target vectors.")
@click.option("--resume", is_flag=True, help="Go on from DIR's checkpoint, if it has one.")
@_field_options(Settings, PRESETS)
@side_pipeline_options
@encoding_option
@device_option
@threads_option
@force_option
@json_option
def train(train: tuple[str, str], dev: tuple[str, str] | None, output: str, as_json: bool, **options: Any) -> None:
    """Train a translator on raw parallel text.

    \b
    Examples:
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en --embeddings vectors -o ar-en
      morphemb nmt train --train train.ar train.en --dev dev.ar dev.en --preset paper --source-units bpe -o bpe
    """
    target, normalize = options["target_pipeline"], click.get_current_context().params["tgt_normalize"]
    if target and (target.lang, target.normalize) == ("ar", "full") and not (normalize or options["target_embeddings"]):
        # Full normalisation would teach it to write Arabic without hamzas.
        options["target_pipeline"] = replace(target, normalize="diacritics")
    nmt.train(train, dev, output, progress=True, distributed=True, **_given(options))
    from morphemb.runtime.workers import join_workers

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
@_field_options(Search, {"default": Search()})
@encoding_option
@device_option
@threads_option
@force_option
@json_option
def translate(folder: str, text: str, output: str | None, n_best: int | None, as_json: bool, **options: Any) -> None:
    """Translate the file TEXT, or standard input: one line out for each line in.

    \b
    Examples:
      morphemb nmt translate ar-en test.ar > output.en
      echo 'أين المفاتيح؟' | morphemb nmt translate ar-en --n-best 3
    """
    encoding, device, threads, force = (options.pop(name) for name in ("encoding", "device", "threads", "force"))
    if as_json and output:
        raise MorphembError("--json prints its result, so it does not go with -o. Redirect the output instead.")
    with ExitStack() as stack:
        file = stack.enter_context(output_stream(output, force))
        described = nmt.describe_translator(folder)
        if not described["finished"] and described["best"]:
            note(f"{folder} is still in training; this is its best of {described['epochs']} epochs.")
        translator = nmt.Translator.load(folder, device, threads)
        results = translator.stream(read_sentences(text, encoding), 1 if n_best is None else n_best, **_given(options))
        if as_json:
            lists = list(results)
            record: dict[str, Any] = {"translations": [best[0].text for best in lists]}
            record["n_best"] = [[translation._asdict() for translation in best] for best in lists]
            emit(True, record, "")
            return
        on_screen = file is sys.stdout.buffer and sys.stdout.isatty()
        advance = stack.enter_context(progress_bar("Translating", None, "lines", not on_screen))
        for number, best in enumerate(results, 1):
            rows = [f"{number}\t{score:.4f}\t{line}" for line, score in best] if n_best else [best[0].text]
            file.write("\n".join([*rows, ""]).encode())
            advance(1)
