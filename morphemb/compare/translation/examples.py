"""Sentences to look at: some spread over the test set, those with the largest gains (Table 5), and attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import nmt
from morphemb.compare.steps import Json, Step, StepStore
from morphemb.embeddings.models.settings import NgramSettings
from morphemb.io.parallel import ParallelLines
from morphemb.metrics.rare_variants import CountedWord, rarest_words, spellings
from morphemb.metrics.sentence_gains import Gain, largest_gains
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.ngrams import character_ngrams

_SAMPLES = 3
_GAINS = 3
_RAREST_WORDS = 2
_ATTENDED_WORDS = 9
_GAINING_ROWS = ("morph", "fasttext", "hybrid", "default-hybrid")

# For each row, the lines of each run.
RowOutputs = Mapping[str, Sequence[Sequence[str]]]


@dataclass(frozen=True)
class SampleSentence:
    line: int
    source: str
    reference: str
    translations: dict[str, str]


@dataclass(frozen=True)
class RareWord:
    """With its counts in the training source. `ngram_count` is that of its median n-gram."""

    word: str
    lemma: str
    word_count: int
    lemma_count: int
    ngram_count: int


@dataclass(frozen=True)
class RowGain(Gain):
    row: str
    baseline_row: str
    source: str
    buckwalter: str | None
    words: list[RareWord]


@dataclass(frozen=True)
class AttentionExample:
    row: str
    source: list[str]
    target: list[str]
    weights: list[list[float]]


def samples(test: ParallelLines, outputs: RowOutputs) -> list[SampleSentence]:
    """At even steps through the test set, so not chosen for their quality. From each row's first seed."""
    lines = sorted({(2 * step + 1) * len(test.source) // (2 * _SAMPLES) for step in range(_SAMPLES)})
    return [
        SampleSentence(i + 1, test.source[i], test.target[i], {row: runs[0][i] for row, runs in outputs.items()})
        for i in (lines if outputs else ())
    ]


def gains(
    train: list[str], test: ParallelLines, pipeline: Pipeline, outputs: RowOutputs, words: list[list[CountedWord]]
) -> list[RowGain]:
    """Over word2vec, as in the paper, or else over the first row."""
    baseline = "word2vec" if "word2vec" in outputs else next(iter(outputs), "")
    others = [row for row in outputs if row != baseline]
    training = pipeline.tokenize_lines(train) if others and words else []
    marked, ascii_form = "".join(f"<{token}>" for line in training for token in line), pipeline.language.transliteration

    def rare_word(word: CountedWord) -> RareWord:
        token = "".join(pipeline.tokens(word.word[:50])) if not pipeline.splits_clitics else word.word[:50]
        ngrams = character_ngrams(token, range(NgramSettings.min_n, NgramSettings.max_n + 1))
        return RareWord(*word, int(median(map(marked.count, ngrams or [token]))))

    found = []
    for row in [row for row in others if row in _GAINING_ROWS] or others:
        for gain in largest_gains([test.target], outputs[baseline], outputs[row], _GAINS):
            source, rarest = (
                test.source[gain.line - 1],
                rarest_words(words[gain.line - 1] if words else [], _RAREST_WORDS),
            )
            about: Json = {
                "row": row,
                "baseline_row": baseline,
                "source": source,
                "words": list(map(rare_word, rarest)),
            }
            found.append(RowGain(**vars(gain), **about, buckwalter=ascii_form.to_ascii(source) if ascii_form else None))
    return found


def attention(
    store: StepStore, trained: Step, row: str, sources: list[str], pipeline: Pipeline
) -> AttentionExample | None:
    """On the first test sentence whose length is nearest to what a picture shows well. None if the model is gone."""
    line = min(filter(str.strip, sources), key=lambda line: abs(len(line.split()) - _ATTENDED_WORDS))

    def compute(store: StepStore, step: Step) -> Json:
        alignment = nmt.Translator.load(store.model(trained), store.device, store.threads).align(line)
        [written] = spellings(pipeline, [line])
        source = [written.get(unit, unit) for unit in alignment.source]
        return {
            "source": source,
            "target": alignment.target,
            "weights": alignment.weights.astype(float).round(4).tolist(),
        }

    step = Step("attention", f"attention: {row}", {"line": line}, compute, [trained])
    return (
        AttentionExample(row, **store.derive(step)) if store.finished(step) or store.model(trained).exists() else None
    )
