"""`morphemb demo`: each step is a real command, shown as it would be typed in the demo's folder."""

import gc
import shlex
import zlib
from contextlib import chdir
from pathlib import Path

import click

from morphemb.cli.common import force_option
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import hiding_notes, note

_KIND = "demo"
_SAMPLE = Path(__file__).parents[1] / "sample"
_STEPS = {
    "Segment and lemmatise Arabic": [
        "preprocess line.ar --scheme D3",
        "preprocess line.ar --output lemmas",
    ],
    "Train word vectors from raw text, and query them": [
        "train hybrid train.ar -o vectors --dim 100",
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
        "--rows word2vec,fasttext,morph,hybrid --vectors preset=default,dim=100"
    ],
}
_TRAINING = ("train", "nmt train", "compare")
_LINE = "أغلق الطلاب حقائبهم وذهبوا إلى المدرسة.\n"


@click.command()
@click.option("-o", "--output", metavar="DIR", default="morphemb-demo", help="The folder for the sample and models.")
@click.option("--sample-only", is_flag=True, help="Only copy the sample into a new folder, to work in yourself.")
@force_option
def command(output: str, sample_only: bool, force: bool) -> None:
    """Run every step on the bundled, model-written sample. Its scores say nothing about real text.

    \b
    Example:
      morphemb demo -o demo
    """
    from morphemb.runtime.outputs import staged_folder
    from morphemb.runtime.ownership import record_files
    from morphemb.runtime.storage import artefact_kind, write_manifest

    inputs = {file.name: file.read_bytes() for file in _SAMPLE.iterdir() if file.is_file()}
    inputs["line.ar"] = _LINE.encode()
    if sample_only and any(Path(output).glob("*")):
        raise MorphembError(f"{output} is not empty, and the sample goes only into a new folder. Use another name.")
    with staged_folder(output, force, kind=_KIND) as folder:
        if artefact_kind(output):
            _check_unchanged(Path(output))
        for name, data in inputs.items():
            (folder / name).write_bytes(data)
        if sample_only:
            # With no manifest the folder is the user's, and is never replaced.
            note(f"Copying the sample to {output}.")
            return
        with chdir(folder):
            for title, lines in _STEPS.items():
                click.secho(f"\n# {title}", bold=True)
                for line in lines:
                    _run(line)
        # Windows cannot rename a folder while a model in it is still mapped.
        gc.collect()
        record_files(folder)
        write_manifest(folder, _KIND, 1, {"files_crc32": _checksums(folder)})
    click.echo(f"\nThe sample and the models are in {output}, where the commands above were run.")
    click.echo(f"Open the report in a browser: {Path(output).absolute() / 'comparison' / 'similarity.html'}")


def _checksums(folder: Path) -> dict[str, int]:
    from morphemb.runtime.ownership import files_in

    files = (file for file in files_in(folder) if file.is_file())
    return {file.relative_to(folder).as_posix(): zlib.crc32(file.read_bytes()) for file in files}


def _check_unchanged(folder: Path) -> None:
    """People put text of their own in the sample's place, and train again under the demo's names."""
    from morphemb.runtime.storage import MANIFEST, read_manifest

    recorded, ended = read_manifest(folder, _KIND, 1).get("files_crc32"), (folder / MANIFEST).stat().st_mtime
    for name, checksum in _checksums(folder).items():
        # Release 0.1.0 recorded no checksums.
        is_changed = recorded.get(name) != checksum if recorded else (folder / name).stat().st_mtime > ended
        if is_changed and name != MANIFEST:
            raise MorphembError(
                f"{folder / name} has been edited or made again since the demo ran, so {folder} is not replaced. "
                "Use another name, or move or delete what you changed."
            )


def _run(line: str) -> None:
    """Training shows its progress bar, and not the loss of every epoch."""
    click.secho(f"$ morphemb {line}", fg="cyan")
    root = click.get_current_context().find_root().command
    with hiding_notes(line.startswith(_TRAINING)), root.make_context("morphemb", shlex.split(line)) as context:
        root.invoke(context)
