"""camel-tools' BERT disambiguator, which chooses each analysis by the sentence around it."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from morphemb.languages.analyzer import Analyses, Analyzer
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.corrections import clitic_correction
from morphemb.languages.arabic.database.databases import camel_dataset
from morphemb.languages.arabic.database.download import file_sha256
from morphemb.languages.arabic.database.priors import lemma_of, root_of
from morphemb.languages.arabic.script import ARABIC_WORD, bare
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import Splits
from morphemb.languages.arabic.segmentation.splitting import segment
from morphemb.runtime.errors import MorphembError

# Sentences times the words of the longest: this bounds a batch's memory. BERT itself reads 510 pieces at a time.
_BATCH_WORDS = 2048


def _model_folder(variety: str) -> Path:
    folder = camel_dataset("DisambigBertUnfactored", variety)
    if folder is None or not (folder / "default_config.json").is_file():
        raise MorphembError(
            f"camel-tools' BERT disambiguator for {variety!r} is not installed.\n"
            f"Run `camel_data -i disambig-bert-unfactored-{variety}` (about 1 GB), or leave out --analyzer."
        )
    return folder


def model_sha256(variety: str) -> str:
    return file_sha256(_model_folder(variety) / "mle_model.json")


@lru_cache(maxsize=1)
def _disambiguator(variety: str) -> tuple[Any, threading.Lock]:
    """The model, and a lock for its caches, which threads cannot share."""
    # Its presence also shows that the import will find a catalogue, and so will not go online.
    _model_folder(variety)
    from camel_tools.disambig.bert import BERTUnfactoredDisambiguator
    from transformers.utils import logging

    showed_progress = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        # camel-tools fails on a call that needs two batches of different widths, so each call must fit in one.
        return BERTUnfactoredDisambiguator.pretrained(variety, batch_size=1 << 30), threading.Lock()
    finally:
        if showed_progress:
            logging.enable_progress_bar()


def _batches(sentences: list[list[str]]) -> Iterator[list[int]]:
    """The sentences' numbers, in groups of similar length."""
    batch: list[int] = []
    for row in sorted(range(len(sentences)), key=lambda row: len(sentences[row])):
        if (len(batch) + 1) * len(sentences[row]) > _BATCH_WORDS:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


class BertAnalyzer(Analyzer):
    def __init__(self, variety: str, style: OutputStyle) -> None:
        self._style = style
        self._model, self._lock = _disambiguator(variety)

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        return self.analyze_sentences([[word] for word in words])

    def analyze_sentences(self, sentences: Sequence[Sequence[str]]) -> Analyses:
        return self._analyze(sentences, self._style)

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        return self._analyze([[token] for token in tokens], self._style.lemmas_only)

    def _analyze(self, sentences: Sequence[Sequence[str]], style: OutputStyle) -> Analyses:
        parts = [list(s[start : start + _BATCH_WORDS]) for s in sentences for start in range(0, len(s), _BATCH_WORDS)]
        starts = [0, *accumulate(map(len, parts))]
        analyses = Analyses.blank(starts[-1], list(chain.from_iterable(parts)) if style.rewrites else None)
        for batch in _batches(parts):
            # camel-tools skips a word that is blank without its diacritics, which would shift the tags after it.
            given = [[word if bare(word).strip() else "." for word in parts[row]] for row in batch]
            with self._lock:
                results = self._model.disambiguate_sentences(given)
            for row, result in zip(batch, results, strict=True):
                for index, (word, found) in enumerate(zip(parts[row], result, strict=True), starts[row]):
                    if ARABIC_WORD.fullmatch(word) and "source" in found.analyses[0].analysis:
                        _read(analyses, index, word, found.analyses[0].analysis, style)
        return analyses


def _read(analyses: Analyses, index: int, word: str, analysis: dict[str, Any], style: OutputStyle) -> None:
    stem = Morpheme(word, "", analysis)
    lemma, known = lemma_of(stem), analysis["source"] != "backoff"
    analyses.analyzed[index] = known
    analyses.lemmas[index] = lemma if known and style.vocalizes_lemmas else bare(lemma)
    analyses.roots[index] = root_of(stem) if known else ""
    if analyses.forms is None:
        return
    if known and (style.scheme.diacritizes or style.restores_spelling):
        word = analysis["diac"] if style.scheme.diacritizes else bare(analysis["diac"])
    # The tokenisation of an unknown word has the placeholder NOAN for its stem.
    d3 = bare(analysis.get("d3tok", "").replace("NOAN", analysis["stem"]))
    ending = ""
    if Splits.ENDING in style.scheme.splits and "NSUFF" in analysis.get("bw", ""):
        ending = next((ending for ending in ENDINGS if d3.partition("_+")[0].endswith(ending)), "")
    analyses.forms[index] = segment(word, clitic_correction(d3), style.scheme, ending)
