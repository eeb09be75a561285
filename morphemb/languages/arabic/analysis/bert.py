"""camel-tools' BERT disambiguator, which chooses each analysis by the sentence around it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from morphemb.languages.analyzer import Readings, Style
from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.corrections import clitic_correction
from morphemb.languages.arabic.database.databases import camel_dataset
from morphemb.languages.arabic.database.priors import lemma_of, root_of
from morphemb.languages.arabic.script import ARABIC_WORD, bare
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import Part
from morphemb.languages.arabic.segmentation.splitting import segment
from morphemb.runtime.errors import MorphembError


def model_folder(variety: str) -> Path:
    folder = camel_dataset("DisambigBertUnfactored", variety)
    if folder is None or not (folder / "default_config.json").is_file():
        raise MorphembError(
            f"camel-tools' BERT disambiguator for {variety!r} is not installed.\n"
            f"Run `camel_data -i disambig-bert-unfactored-{variety}` (about 1 GB), or leave out --analyzer."
        )
    return folder


class BertAnalyzer:
    def __init__(self, variety: str) -> None:
        # Its presence also shows that the import will find a catalogue, and so will not go online.
        model_folder(variety)
        from camel_tools.disambig.bert import BERTUnfactoredDisambiguator

        self._disambiguator = BERTUnfactoredDisambiguator.pretrained(variety)

    def analyze_sentences(self, sentences: Sequence[Sequence[str]], style: Style) -> Readings:
        """One reading for each word of each sentence, in order."""
        words = [word for sentence in sentences for word in sentence]
        readings = Readings.blank(len(words), words.copy() if style.rewrites else None)
        if not words:
            return readings
        results = self._disambiguator.disambiguate_sentences([list(sentence) for sentence in sentences if sentence])
        analyses = [word.analyses[0].analysis for sentence in results for word in sentence]
        for index, (word, analysis) in enumerate(zip(words, analyses, strict=True)):
            if ARABIC_WORD.fullmatch(word) and "source" in analysis:
                _read(readings, index, word, analysis, style)
        return readings


def _read(readings: Readings, index: int, word: str, analysis: dict[str, Any], style: Style) -> None:
    stem = Morpheme(word, "", analysis)
    lemma, known = lemma_of(stem), analysis["source"] != "backoff"
    readings.analyzed[index] = known
    readings.lemmas[index] = lemma if known and style.vocalizes_lemmas else bare(lemma)
    readings.roots[index] = root_of(stem) if known else ""
    if readings.forms is None:
        return
    if known and (style.scheme.diacritizes or style.restores_spelling):
        word = analysis["diac"] if style.scheme.diacritizes else bare(analysis["diac"])
    # The tokenisation of an unknown word has the placeholder NOAN for its stem.
    d3 = bare(analysis.get("d3tok", "").replace("NOAN", analysis["stem"]))
    ending = ""
    if Part.ENDING in style.scheme.splits and "NSUFF" in analysis.get("bw", ""):
        ending = next((ending for ending in ENDINGS if d3.partition("_+")[0].endswith(ending)), "")
    readings.forms[index] = segment(word, clitic_correction(d3), style.scheme, ending)
