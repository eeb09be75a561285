"""`morphemb eval analogy`."""

from typing import Any

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.io.encodings import Encoding
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import NeighborSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("questions")
@setting_options(NeighborSettings, "restrict_vocab", "forms")
@encoding_option
@json_option
def command(model: str, questions: str, encoding: Encoding, as_json: bool, **options: Any) -> None:
    """Give the share of QUESTIONS, four words a line, whose last word the model finds from the other three.

    "a b c d" is right if `morphemb neighbors MODEL b c --minus a` gives d first. A line such as ": capitals" starts
    a section. Every question counts: one with an unknown word is wrong.

    \b
    Example:
      morphemb eval analogy model questions-words.txt --restrict 100000
    """
    from morphemb.metrics.analogy import evaluate_analogy
    from morphemb.vectors.vectors import Vectors

    [settings] = sort_settings(options, NeighborSettings)
    score = evaluate_analogy(Vectors.load(model), questions, encoding=encoding, progress=True, **settings)
    sections = score.sections
    lines = [
        f"Accuracy   {score.accuracy:.1f}%",
        f"Coverage   {score.coverage:.1%} ({score.covered.sum():,} of {score.questions:,} questions)",
        *(
            f"  {s['accuracy']:5.1f}% of {s['questions']:<6,} {name}"
            for name, s in sections.items()
            if len(sections) > 1
        ),
        f"Signature  {score.signature}",
    ]
    emit(as_json, score.record(), "\n".join(lines))
