"""Write the manual's figures from eval/results: docs/measurements.md, the README's picture, and the marked tables."""

import re
from pathlib import Path

from page import (
    arabic,
    bitext,
    carrying,
    headlines,
    papers,
    sentences,
    text,
    training,
    translation,
    translation_speed,
    vectors,
)
from page.markup import blocks

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "results.svg"
SECTIONS = (
    training.training_speed,
    training.scaling,
    training.hybrid,
    training.other_languages,
    training.further,
    training.defaults,
    training.large_runs,
    text.corpora,
    text.round_trip,
    text.analysers,
    text.trained_analysers,
    arabic.forms,
    vectors.vectors,
    vectors.single_queries,
    vectors.shipping,
    sentences.sentence_vectors,
    bitext.bilingual_vectors,
    bitext.parallel_text,
    translation.translation_quality,
    translation.beside_a_tuned_peer,
    translation.papers_design,
    translation.several_sentences,
    carrying.monolingual_text,
    translation.adapting,
    carrying.numbers_names_and_terms,
    translation_speed.translation_speed,
    translation_speed.transformers,
    papers.introduction,
    papers.similarity,
    papers.translation,
    papers.bilingual,
)


def measurements():
    introduction = blocks(
        "<!-- Written by eval/publish.py from eval/results. Edit eval/page, and not this file. -->",
        "# Measurements",
        """This page holds every measured figure of the manual. Each section begins with the command that measures it,
        the hardware, and the version that was measured. `DIR` is a folder of [real data](data.md#the-benchmarks-data),
        which that page describes and credits. Peers run on the same machine in the same run, so trust the ratios more
        than the times.""",
    )
    return "\n\n".join([introduction, *(section() for section in SECTIONS)]) + "\n"


def with_tables(path, **tables):
    """The page, with new text between each `<!-- begin NAME -->` and its `<!-- end -->`."""
    marked = re.compile(r"(<!-- begin (\w+)[^>]*-->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: f"{found[1]}\n{tables[found[2]]}\n\n{found[3]}", path.read_text(encoding="utf-8"))


def pages():
    readme, claims = ROOT / "README.md", ROOT / "docs" / "papers.md"
    verdicts = {name: papers.verdicts(name) for name in ("translation", "bilingual")}
    return {
        ROOT / "docs" / "measurements.md": measurements(),
        readme: with_tables(readme, headlines=headlines.headlines()),
        claims: with_tables(claims, similarity=papers.similarity_verdicts(), **verdicts),
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
    headlines.draw_picture(PICTURE)
