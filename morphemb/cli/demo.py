"""`morphemb demo`: each step is a real command, shown as it would be typed in the demo's folder."""

import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import click

from morphemb.cli import main
from morphemb.cli.common import force_option

_SAMPLE = Path(__file__).parents[1] / "sample"
# The paper's settings suit millions of words; the sample has 25,000.
_SMALL_TEXT = {"dim": 100, "epochs": 40, "sample": 0.001, "min-count": 2}
_STEPS = {
    "Segment and lemmatise Arabic": [
        "preprocess line.ar --scheme D3",
        "preprocess line.ar --output lemmas",
    ],
    "Train word vectors from raw text, and query them": [
        f"train hybrid train.ar -o vectors {' '.join(f'--{name} {value}' for name, value in _SMALL_TEXT.items())}",
        "neighbors vectors المفاتيح طبيب -k 4",
        "eval similarity vectors similarity.tsv",
    ],
    "Learn to translate words from sentence pairs": [
        "train bilbowa --parallel train.ar train.en -o ar-en-words --dim 100",
        "lexicon ar-en-words المفاتيح وبمدارسهم -k 2",
        "eval lexicon ar-en-words dictionary.tsv",
    ],
    "Train a small translator on the word vectors": [
        "nmt train --train train.ar train.en --dev dev.ar dev.en -o ar-en --embeddings ar-en-words/source "
        "--hidden 128 --layers 1 --batch-size 48 --lr 0.01 --epochs 10 --dropout 0.1 --threads 1",
        "nmt translate ar-en line.ar",
        "nmt translate ar-en test.ar -o test.output.en",
        "eval bleu test.en test.output.en",
    ],
    "Compare the models, and write a report": [
        "compare similarity train.ar --pairs similarity.tsv --normalize full -o comparison "
        "--rows word2vec,fasttext,morph,hybrid "
        f"--vectors {','.join(f'{name}={value}' for name, value in _SMALL_TEXT.items())}"
    ],
}
_LINE = "أغلق الطلاب حقائبهم وذهبوا إلى المدرسة.\n"


@click.command()
@click.option("-o", "--output", metavar="DIR", default="morphemb-demo", help="The folder for the sample and models.")
@force_option
def command(output: str, force: bool) -> None:
    """Run every step on the bundled, model-written sample. Its scores say nothing about real text.

    \b
    Example:
      morphemb demo -o demo
    """
    from morphemb.runtime.storage import staged_folder, write_manifest

    with staged_folder(output, force) as folder, chdir(folder):
        for file in filter(Path.is_file, _SAMPLE.iterdir()):
            shutil.copyfile(file, file.name)
        Path("line.ar").write_text(_LINE, encoding="utf-8")
        for title, lines in _STEPS.items():
            click.secho(f"\n# {title}", bold=True)
            for line in lines:
                click.secho(f"$ morphemb {line}", fg="cyan")
                main.main(shlex.split(line), prog_name="morphemb", standalone_mode=False)
        write_manifest(folder, "demo", 1, {})
    click.echo(f"\nThe sample and the models are in {output}, where the commands above were run.")
    click.echo(f"Open the report in a browser: {Path(output).absolute() / 'comparison' / 'similarity.html'}")
