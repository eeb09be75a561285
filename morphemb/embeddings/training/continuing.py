"""Training a saved model further, on new text that may have new words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.settings import SIZED, SkipgramSettings, given_options
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import declared
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import WordIndex


def can_continue(earlier: Vectors, kind: type[Model]) -> bool:
    """Whether it has all the rows of such a model. Any other vectors can only seed one."""
    return earlier.model == kind.name and earlier.training is not None and not earlier.vocabulary.aliases


def inherited_options(earlier: Vectors, kind: type[Model], given: Mapping[str, Any]) -> dict[str, Any]:
    """The earlier model's settings, under the given ones. Those that shape its rows cannot change.

    Epochs and subsampling that followed the size of its text do so again. Min-count stays, so that no word is lost.
    """
    fixed = ["dim", *(item.name for item in declared(kind))]
    names = [*fixed, *(item.name for item in declared(SkipgramSettings))]
    stored = {name: value for name, value in earlier.settings.items() if name in names} | {"dim": earlier.dim}
    # A model that does not say what was chosen for it is taken to have left the usual values alone.
    usual = [name for name in SIZED if stored.get(name) in (None, getattr(SkipgramSettings, name))]
    stored |= {name: None for name in earlier.settings.get("chosen_by_size", usual) if name != "min_count"}
    given = given_options(given)
    for name in fixed:
        if given.get(name, stored.get(name)) != stored.get(name):
            option = f"--{name.replace('_', '-')}"
            raise MorphembError(f"The model to continue has {name}={stored.get(name)}, so leave out {option}.")
    return stored | given


def continued_pipeline(earlier: Vectors, given: Pipeline | None, changes: Mapping[str, Any]) -> Pipeline:
    """The earlier model's Pipeline. Only for an imported model, whose own is unknown, may the caller give another."""
    is_imported = "format" in earlier.settings
    # An imported model looks words up as they are typed, but new text is raw, and its punctuation must be split off.
    stored = replace(earlier.pipeline, pretokenized=False, normalize="none") if is_imported else earlier.pipeline
    wanted = replace(given or stored, **changes)
    if is_imported:
        return wanted
    analyzers = {wanted.analyzer, stored.analyzer} - {None}
    if len(analyzers) > 1 or replace(wanted, analyzer=stored.analyzer) != stored:
        raise MorphembError("The model to continue has other preprocessing. Leave out the text options to use its own.")
    return stored


def with_earlier_counts(corpus: Corpus, earlier: Vectors) -> Corpus:
    """The same tokens, but with the earlier model's words and lemmas in the vocabulary, and its counts added."""
    old_words, old_lemmas, old_counts, old_lemma_names = _earlier_entries(earlier)
    # The empty word stands for the rare forms, which a model keeps only as counts of their lemmas.
    words, entry_words = _united([*earlier.words, ""], old_words, corpus.words, corpus.entry_words)
    lemmas, entry_lemmas = _united(old_lemma_names, old_lemmas, corpus.lemmas, corpus.entry_lemmas)
    # The corpus's entries come first, so its tokens keep their meaning. A repeated pair's counts go to its first copy.
    _, first, pair = np.unique(entry_words * len(lemmas) + entry_lemmas, return_index=True, return_inverse=True)
    counts = np.zeros(len(pair), np.int64)
    np.add.at(counts, first[pair], np.concatenate([corpus.entry_counts, old_counts]))
    kept = counts > 0
    counts, entry_words, entry_lemmas = counts[kept], entry_words[kept], entry_lemmas[kept]
    words, word_counts, entry_words = _by_count(words, entry_words, counts * (entry_words != len(earlier)))
    lemmas, lemma_counts, entry_lemmas = _by_count(lemmas, entry_lemmas, counts)
    # A word keeps the spelling that the earlier model showed.
    written = corpus.respellings | dict(zip(earlier.words, earlier.spellings, strict=True))
    return replace(
        corpus.with_respellings({word: spelling for word, spelling in written.items() if spelling != word}),
        words=words,
        word_counts=word_counts,
        lemmas=lemmas,
        lemma_counts=lemma_counts,
        lemma_roots=[""] * len(lemmas),
        entry_words=entry_words,
        entry_lemmas=entry_lemmas,
        entry_counts=counts,
        entry_analyzed=np.pad(corpus.entry_analyzed, (0, len(counts) - len(corpus.entry_counts))),
    )


def _earlier_entries(earlier: Vectors) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Each entry's word, lemma and count, and the lemmas themselves."""
    table = earlier.lemmas
    if table is None:
        return np.arange(len(earlier)), np.arange(len(earlier)), earlier.counts.clip(0), earlier.words
    lemmas = np.arange(len(table.counts))
    rare = table.counts - np.bincount(table.pair_lemmas, table.pair_counts, len(lemmas)).astype(np.int64)
    words, counts = np.append(table.pair_words, np.full(len(lemmas), len(earlier))), np.append(table.pair_counts, rare)
    return words, np.append(table.pair_lemmas, lemmas), counts.clip(0), table.lemmas


def _united(
    old: list[str], old_ids: np.ndarray, new: Sequence[str], new_ids: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The old strings and then the others, and in that list the new ids followed by the old ones."""
    united = list(dict.fromkeys([*old, *new]))
    rows = WordIndex.of(united).rows
    return united, np.concatenate([rows(new)[new_ids], rows(old)[old_ids]]).astype(np.int64)


def _by_count(strings: list[str], ids: np.ndarray, counts: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    totals = np.bincount(ids, counts, len(strings)).astype(np.int64)
    order = np.argsort(-totals, kind="stable")
    return [strings[index] for index in order.tolist()], totals[order], np.argsort(order)[ids]
