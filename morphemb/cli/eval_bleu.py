"""`morphemb eval bleu`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from morphemb.cli.common import emit, encoding_option, json_option
from morphemb.cli.pipeline_options import source_pipeline_options
from morphemb.io.formats import read_sentences
from morphemb.io.lines import PathLike
from morphemb.io.parallel import align_lines
from morphemb.metrics.bleu import TOKENIZERS, Bleu, Comparison, compare_systems
from morphemb.metrics.rare_variants import PAPER_RATIO, CountedWord, count_words, rare_variant_lines
from morphemb.metrics.sentence_gains import Gain, largest_gains
from morphemb.metrics.significance import TESTS
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.text.buckwalter import to_buckwalter
from morphemb.text.pipeline import Pipeline

_RAREST_WORDS_SHOWN = 3


@click.command()
@click.argument("reference", metavar="REF")
@click.argument("hypotheses", metavar="HYP...", nargs=-1, required=True)
@click.option("--ref", "more_references", metavar="FILE", multiple=True, help="A further set of references.")
@click.option("--multi-bleu", is_flag=True, help="Score as Moses's multi-bleu.perl does; give tokenised files.")
@click.option("--lowercase", is_flag=True, help="Lower-case translations and references.")
@click.option("--tokenize", type=click.Choice(TOKENIZERS), help="sacrebleu's tokeniser.  [default: 13a]")
@click.option("--test", type=click.Choice(list(TESTS)), default="randomization", help="The significance test.")
@click.option("--samples", type=int, help="Shuffles or resamples.  [default: 10000; 1000 for bootstrap]")
@click.option("--seed", default=1, help="Seeds the test.")
@click.option("--source", metavar="FILE", help="The test set's source side.")
@click.option("--train-source", metavar="FILE", help="The training set's source side, to count words and lemmas in.")
@click.option("--rare-variants", is_flag=True, help="Score only sentences with a rare form of a frequent lemma.")
@click.option("--ratio", default=float(PAPER_RATIO), help="A rare form's lemma is over this many times as frequent.")
@click.option("--gains", metavar="N", default=0, help="List each system's N largest gains over the first.")
@source_pipeline_options
@encoding_option
@json_option
def command(
    reference: str,
    hypotheses: tuple[str, ...],
    more_references: tuple[str, ...],
    source: str | None,
    train_source: str | None,
    source_pipeline: Pipeline | None,
    encoding: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score translations with BLEU and chrF, and test each system against the first.

    A HYP is one file, or a system's runs as NAME=FILE,FILE,... The --src options describe --source and
    --train-source.

    \b
    Examples:
      morphemb eval bleu test.en output.en
      morphemb eval bleu test.en random=r1.en,r2.en,r3.en morph=m1.en,m2.en,m3.en
      morphemb eval bleu test.en r1.en m1.en --source test.ar --train-source train.ar --rare-variants --gains 5
    """
    if (options["rare_variants"] and not train_source) or (train_source and not source):
        raise MorphembError("Counting words and lemmas needs both --source and --train-source.")
    if options["gains"] and len(hypotheses) < 2:
        raise MorphembError("--gains compares systems with the first, so give at least two.")
    files = _system_files(hypotheses)
    paths = [reference, *more_references, *(path for runs in files.values() for path in runs), *filter(None, [source])]
    texts: dict[PathLike, list[str]] = {path: list(read_sentences(path, encoding)) for path in dict.fromkeys(paths)}
    align_lines(texts)
    references = [texts[path] for path in (reference, *more_references)]
    systems = {name: [texts[path] for path in runs] for name, runs in files.items()}
    bleu = Bleu(options["multi_bleu"], options["lowercase"], options["tokenize"])
    _note_mismatched_tokenization(references[0], systems, bleu)

    words = subset = None
    if source and train_source:
        words = count_words(read_sentences(train_source, encoding), texts[source], source_pipeline or Pipeline())
    if words and options["rare_variants"]:
        subset = rare_variant_lines(words, options["ratio"])
        if not subset:
            raise MorphembError(
                f"No sentence of {source} has a rare variant. Try a --ratio below {options['ratio']:g}."
            )
    testing = {name: options[name] for name in ("test", "samples", "seed")}
    comparison = compare_systems(references, systems, bleu, subset=subset, **testing)

    record, text = asdict(comparison), _table(comparison)
    if subset:
        record["lines"] = [index + 1 for index in subset]
        text = f"Rare variants: {len(subset):,} of {len(references[0]):,} sentences\n{text}"
    baseline, *others = systems.values()
    for system, runs in zip(record["systems"][1:], others, strict=True) if options["gains"] else ():
        gains = largest_gains(references, baseline, runs, options["gains"], bleu, subset)
        system["gains"] = [_gain_record(gain, texts[source] if source else None, words) for gain in gains]
        text += f"\n\nLargest gains of {system['name']} over {comparison.systems[0].name}:"
        text += "".join(map(_gain_text, system["gains"])) or " none"
    emit(as_json, record, text)


def _system_files(hypotheses: tuple[str, ...]) -> dict[str, list[str]]:
    systems: dict[str, list[str]] = {}
    for given in hypotheses:
        name, files = given, [given]
        if not Path(given).exists():
            label, equals, rest = given.partition("=")
            name, files = (label, rest.split(",")) if equals else (given, given.split(","))
        if not all(files):
            raise MorphembError(f"{given!r} lacks a file name. Write a system's runs as NAME=FILE,FILE with no spaces.")
        systems[f"{name} ({len(systems) + 1})" if name in systems else name] = files
    return systems


def _note_mismatched_tokenization(reference: list[str], systems: dict[str, list[list[str]]], bleu: Bleu) -> None:
    """With multi-bleu, a file that was not tokenised silently loses several points."""
    if not bleu.multi_bleu or bleu.tokenize:
        return
    for name, lines in {"The references": reference, **{name: runs[0] for name, runs in systems.items()}}.items():
        if sum(line.rstrip()[-2:-1].isalpha() and line.rstrip().endswith(".") for line in lines) > len(lines) / 4:
            note(f"{name}: --multi-bleu expects tokenised text. `morphemb preprocess --lang en` tokenises it.")


def _table(comparison: Comparison) -> str:
    def mean(value: float, deviation: float | None) -> str:
        return f"{value:.2f}" if deviation is None else f"{value:.2f} ± {deviation:.2f}"

    rows = [["system", "runs", "BLEU", "95% interval", "p", "chrF", "p"]]
    for system in comparison.systems:
        bleu_p, chrf_p = ("-" if p is None else f"{p:.4f}" for p in (system.p_value, system.chrf_p_value))
        interval = "{:.2f} to {:.2f}".format(*system.bleu_interval)
        bleu, chrf = mean(system.bleu, system.bleu_deviation), mean(system.chrf, system.chrf_deviation)
        rows.append([system.name, str(len(system.bleu_runs)), bleu, interval, bleu_p, chrf, chrf_p])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, f"BLEU: {comparison.signatures['bleu']}", f"chrF: {comparison.signatures['chrf']}"])


def _gain_record(gain: Gain, sources: list[str] | None, words: list[list[CountedWord]] | None) -> dict[str, Any]:
    record = asdict(gain)
    if sources:
        record |= {"source": sources[gain.line - 1], "buckwalter": to_buckwalter(sources[gain.line - 1])}
    if words:
        record["words"] = [{**word._asdict(), "buckwalter": to_buckwalter(word.word)} for word in words[gain.line - 1]]
    return record


def _gain_text(gain: dict[str, Any]) -> str:
    shown = ["source", "buckwalter", "reference", "baseline", "translation"]
    rows = [(key, gain[key]) for key in shown if key in gain]
    distinct = {word["word"]: word for word in gain.get("words", [])}.values()
    for word in sorted(distinct, key=lambda word: (word["word_count"], -word["lemma_count"]))[:_RAREST_WORDS_SHOWN]:
        counts = f"word {word['word_count']:,}, lemma {to_buckwalter(word['lemma'])} {word['lemma_count']:,}"
        rows.append(("in training", f"{word['buckwalter']}: {counts}  {word['word']}"))
    heading = f"\n\nLine {gain['line']:,}: sentence BLEU {gain['baseline_bleu']:.1f} to {gain['bleu']:.1f}"
    return heading + "".join(f"\n  {label:<12} {value}" for label, value in rows)
