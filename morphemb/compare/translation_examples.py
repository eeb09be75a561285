"""Sentences to look at: some spread over the test set, those with the largest gains (Table 5), and attention."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import median
from typing import TYPE_CHECKING

import nmt
from morphemb.compare.cells import Cache, Cell, Record
from morphemb.embeddings.models.fasttext import FastText
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.metrics.rare_variants import CountedWord
from morphemb.metrics.sentence_gains import largest_gains
from morphemb.text.buckwalter import to_buckwalter

if TYPE_CHECKING:
    from morphemb.compare.translation import TranslationExperiment

_SAMPLES = 3
_GAINS = 3
_RAREST_WORDS = 2
_ATTENDED_WORDS = 9
_GAINING_ROWS = ("morph", "fasttext", "hybrid", "default-hybrid")

Translations = Mapping[str, Sequence[Sequence[str]]]


def samples(experiment: TranslationExperiment, translations: Translations) -> list[Record]:
    """At even steps through the test set, so not chosen for their quality. From each row's first seed."""
    sources, references = experiment.test.lines
    lines = sorted({(2 * step + 1) * len(sources) // (2 * _SAMPLES) for step in range(_SAMPLES)})
    return [
        {"line": line + 1, "source": sources[line], "reference": references[line]}
        | {"translations": {row: runs[0][line] for row, runs in translations.items()}}
        for line in (lines if translations else ())
    ]


def gains(
    experiment: TranslationExperiment, translations: Translations, words: list[list[CountedWord]]
) -> list[Record]:
    """Over word2vec, as in the paper, or else over the first row."""
    baseline = "word2vec" if "word2vec" in translations else next(iter(translations), "")
    others = [row for row in translations if row != baseline]
    sources, references = experiment.test.lines
    training = experiment.source.tokenize_lines(experiment.train.lines[0]) if others and words else []
    marked = "".join(f"<{token}>" for sentence in training for token in sentence)
    records = []
    for row in [row for row in others if row in _GAINING_ROWS] or others:
        for gain in largest_gains([references], translations[baseline], translations[row], _GAINS):
            source, counted = sources[gain.line - 1], dict.fromkeys(words[gain.line - 1] if words else ())
            rarest = sorted(counted, key=lambda word: (word.word_count, -word.lemma_count))[:_RAREST_WORDS]
            record = {"row": row, "baseline_row": baseline, "source": source, **asdict(gain)}
            record["buckwalter"] = to_buckwalter(source) if experiment.source.lang in ARABIC_LANGUAGES else None
            record["words"] = [{**word._asdict(), "ngram_count": _ngram_count(word.word, marked)} for word in rarest]
            records.append(record)
    return records


def _ngram_count(word: str, marked_text: str) -> int:
    """How often the median one of the word's fastText n-grams occurs in a text of <word><word>..."""
    marked, sizes = f"<{word[:50]}>", range(FastText.min_n, FastText.max_n + 1)
    ngrams = [marked[start : start + size] for size in sizes for start in range(len(marked) - size + 1)]
    return int(median(map(marked_text.count, ngrams)))


def attention(experiment: TranslationExperiment, cache: Cache, row: str, seed: int) -> Record | None:
    """On the first test sentence whose length is nearest to what a picture shows well. None if the model is gone."""
    trained = experiment.translator_cell(row, seed)
    line = min(filter(str.strip, experiment.test.lines[0]), key=lambda line: abs(len(line.split()) - _ATTENDED_WORDS))

    def compute(cache: Cache, cell: Cell) -> Record:
        alignment = nmt.Translator.load(cache.model(trained), cache.device, cache.threads).align(line)
        weights = alignment.weights.astype(float).round(4).tolist()
        return {"row": row, "source": alignment.source, "target": alignment.target, "weights": weights}

    cell = Cell("attention", f"attention: {row}", {"line": line, "row": row}, compute, [trained])
    return cache.derive(cell) if cache.finished(cell) or cache.model(trained).exists() else None
