"""`train_analyzer`: from gold lemmas and tags to a stored analyser."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from morphemb.context.examples import Example, LemmaRule
from morphemb.context.fitting import WordRanker, fit_context, with_line_ends
from morphemb.context.lattice import Lattice
from morphemb.context.model import ContextModel
from morphemb.context.proposals import BaseRow, Proposal, base_rows, plain_word
from morphemb.context.trained import FORMAT_VERSION, KIND, NoAnalyzer, TrainedAnalyzer, TrainedModel, likeliest
from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.languages.candidates import Tag
from morphemb.languages.language import GIVEN, TRAINED, Language
from morphemb.languages.registry import DEFAULT_SOURCE
from morphemb.metrics.lemma_gold import GoldWord, check_scripts, read_gold
from morphemb.metrics.table_arguments import TableArgument
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import staged_folder
from morphemb.runtime.storage import StrPath, write_manifest
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline

# A dictionary's sense number, perhaps after a verb's vowel: bank_2.
_SENSE = re.compile(r"(?<=.)(?:-[aiu]+)?_\d+$")


class _Annotated(NamedTuple):
    typed: str
    lemma: str
    tag: int


def _standard(text: str, language: Language) -> str:
    return "_".join(language.standardize(clean([text])).split())


def _annotated(sentences: list[list[GoldWord]], language: Language) -> tuple[list[list[_Annotated]], list[Tag]]:
    """A word with no lemma is left out. A number or a sign is its own lemma, whatever the gold data says."""
    tags: dict[Tag, int] = {}

    def convert(gold: GoldWord) -> _Annotated | None:
        typed, lemma = _standard(gold.word, language), _standard(_SENSE.sub("", gold.lemma), language)
        lemma = lemma if any(map(str.isalpha, typed)) else typed
        if not (plain_word(typed, language) and plain_word(lemma, language)):
            return None
        tag = gold.tag._replace(pos=language.universal_pos(gold.tag.pos))
        return _Annotated(typed, lemma, tags.setdefault(tag, len(tags)))

    converted = {gold: convert(gold) for gold in dict.fromkeys(chain.from_iterable(sentences))}
    return [list(filter(None, map(converted.get, sentence))) for sentence in sentences], list(tags)


def _example(item: _Annotated, base: list[BaseRow], language: Language) -> Example:
    word = plain_word(item.typed, language)
    folded, lemma = (language.fold(language.unify_letters(text)) for text in (word, item.lemma))
    row = next((row for row in base if language.fold(language.unify_letters(row.lemma)) == lemma), base[0])
    rule = LemmaRule.between(folded, lemma, item.lemma[0].isupper())
    return Example(word, item.lemma, item.tag, rule, row.lexeme, row.tag)


def _right(item: _Annotated, proposals: Sequence[Proposal], model: TrainedModel) -> list[bool]:
    """Which proposals come closest to the annotation. None does if none has its lemma."""
    fold, pos = model.proposer.counts.fold, model.tags[item.tag].pos
    closeness = [
        (fold(proposal.lemma) == fold(item.lemma))
        * (
            1
            + (proposal.lemma == item.lemma)
            + 2 * (model.tags[proposal.tag].pos == pos)
            + 4 * (proposal.tag == item.tag)
        )
        for proposal in proposals
    ]
    best = max(*closeness, 1)
    return [value == best for value in closeness]


def _fit(gold: list[list[GoldWord]], pipeline: Pipeline) -> TrainedModel:
    language = pipeline.language
    sentences, tags = _annotated(gold, language)
    counts = Counter(chain.from_iterable(sentences))
    if not any(language.is_word(item.typed) for item in counts):
        raise MorphembError(f"The gold data has no word of --lang {language.code} with a lemma.")
    base_analyzer = pipeline.processor.analyzer if pipeline.analyzer else NoAnalyzer()
    words = [item.typed for item in counts]
    base = base_analyzer.candidates(words)
    rows = list(base_rows(words, base))
    examples = [_example(item, own, language) for item, own in zip(counts, rows, strict=True)]
    totals: Counter[Example] = Counter()
    for example, count in zip(examples, counts.values(), strict=True):
        totals[example] += count
    no_context = ContextModel(np.zeros(0, np.uint32), np.zeros(0, np.int16))
    model = TrainedModel(language.code, pipeline.analyzer, pipeline.fingerprint, tags, dict(totals), {}, no_context)

    # Each word is analysed as if this token of it had not been annotated.
    ranker = WordRanker(map(model.proposer, words, rows, map(model.proposer.counts.share_of, examples)))
    right = (_right(item, own, model) for item, own in zip(counts, ranker.proposals, strict=True))
    weights, scores = ranker.fit(right, np.fromiter(counts.values(), float))

    choices, lattice = list(map(likeliest, ranker.proposals, scores)), Lattice()
    found = TrainedAnalyzer(model, base_analyzer, keeps_marks=True).ranked(base, choices)
    firsts = found.offsets[:-1] + lattice.add(words, found)
    flags = (_right(item, [proposal for _, proposal in own], model) for item, own in zip(counts, choices, strict=True))
    places = np.array([own.index(True) if any(own) else -1 for own in flags])
    number = {item: place for place, item in enumerate(counts)}
    tokens, lengths = [number[item] for item in chain.from_iterable(sentences)], list(map(len, sentences))
    paths = (with_line_ends(each[tokens], lengths) for each in (firsts, np.where(places < 0, -1, firsts + places)))
    return replace(model, weights=weights, context=fit_context(lattice, *paths))


def train_analyzer(
    gold: TableArgument | Sequence[StrPath],
    output: StrPath,
    *,
    lang: str = DEFAULT_SOURCE,
    analyzer: str | None = None,
    columns: Columns | None = None,
    pos_column: str | int | None = None,
    encoding: Encoding = None,
    force: bool = False,
) -> Pipeline:
    """Train an analyser into the folder `output`, and return a Pipeline that uses it.

    `gold` is a list of files, or one file or table as `evaluate_lemmas` takes it. The new analyser builds on
    `analyzer`, which is the language's default unless one is named.
    """
    pipeline = Pipeline(lang, analyzer=analyzer).with_lemmas(required=False)
    if pipeline.needs_context or pipeline.analyzer == GIVEN or str(pipeline.analyzer).startswith(TRAINED):
        raise MorphembError(
            f"A new analyser cannot build on {analyzer}. Leave out --analyzer, and give all the gold data at once."
        )
    is_list = isinstance(gold, list | tuple) and gold and all(isinstance(item, str | os.PathLike) for item in gold)
    parts = list(gold) if is_list else [gold]  # type: ignore[arg-type]
    files = [part for part in parts if isinstance(part, str | os.PathLike)]
    with staged_folder(output, force, kind=KIND, inputs=files) as folder:
        sentences = []
        for part in parts:
            sentences += (own := read_gold(part, columns, encoding, pos_column=pos_column, as_written=True))
            check_scripts(own, pipeline.language)
        model = _fit(sentences, pipeline)
        sizes = {
            "sentences": len(sentences),
            "tokens": sum(model.examples.values()),
            "words": len({example.word for example in model.examples}),
            "lemmas": len({example.lemma for example in model.examples}),
            "tags": sum(bool(tag.pos or tag.features) for tag in model.tags),
        }
        write_manifest(folder, KIND, FORMAT_VERSION, model.save(folder) | sizes)
    return Pipeline(analyzer=os.fspath(output))
