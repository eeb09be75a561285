"""What `eval bleu` does: score files of translations, on all sentences or on the rare variants, and list gains."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any, Unpack

from morphemb.io.options import Column, FileKeywords
from morphemb.io.parallel import align_lines
from morphemb.io.reading import read_batches, read_sentences
from morphemb.languages.language import Transliteration
from morphemb.metrics.bleu import Bleu, Comparison, compare_systems
from morphemb.metrics.rare_variants import CountedWord, count_words, rare_variant_lines
from morphemb.metrics.sentence_gains import Gain, largest_gains
from morphemb.metrics.settings import SentenceSettings, SignificanceSettings
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import warn
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline

_NAMED_FORMAT = re.compile(r"\.(csv|tsv|jsonl|ndjson|tmx|srt|vtt|xml|sgm)(\.(gz|bz2|xz))?$", re.IGNORECASE)


@dataclass(frozen=True)
class TranslationScores:
    """`lines` numbers the rare variants from 1. `sources` and `words` have an item for each sentence, if known."""

    comparison: Comparison
    sentences: int
    lines: list[int] | None
    gains: dict[str, list[Gain]]
    sources: list[str] | None
    words: list[list[CountedWord]] | None
    transliteration: Transliteration | None

    def in_ascii(self, text: str) -> str:
        return self.transliteration.to_ascii(text) if self.transliteration else text

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = asdict(self.comparison) | ({"lines": self.lines} if self.lines else {})
        for system in record["systems"]:
            if system["name"] in self.gains:
                system["gains"] = list(map(self._gain_record, self.gains[system["name"]]))
        return record

    def _gain_record(self, gain: Gain) -> dict[str, Any]:
        record, index = asdict(gain), gain.line - 1
        if self.sources:
            record |= {"source": self.sources[index], "buckwalter": self.in_ascii(self.sources[index])}
        if self.words:
            record["words"] = [{**word._asdict(), "buckwalter": self.in_ascii(word.word)} for word in self.words[index]]
        return record


def score_files(
    references: Sequence[StrPath],
    systems: Mapping[str, Sequence[StrPath]],
    bleu: Bleu,
    significance: SignificanceSettings,
    choice: SentenceSettings,
    *,
    source: StrPath | None = None,
    train_source: StrPath | None = None,
    pipeline: Pipeline | None = None,
    source_column: Column = None,
    **reading: Unpack[FileKeywords],
) -> TranslationScores:
    """`source` is the test set's source side, and `pipeline` describes it and `train_source`."""
    if (choice.rare_variants and not train_source) or (train_source and not source):
        raise MorphembError("Counting words and lemmas needs both --source and --train-source.")
    if choice.gains and len(systems) < 2:
        raise MorphembError("--gains compares systems with the first, so give at least two.")
    paths = dict.fromkeys([*references, *chain.from_iterable(systems.values())])
    if reading.get("column") is not None and not (reading.get("input_format") or any(map(_has_format, paths))):
        raise MorphembError(
            "--column is for files named .csv, .tsv or .jsonl. For other names, give --input-format too."
        )
    texts = {path: _read(path, None, reading) for path in paths}
    source_reading: FileKeywords = {**reading, "column": source_column}
    pipeline = pipeline or Pipeline()
    sources = _read(source, pipeline.lang, source_reading) if source else None
    align_lines(texts | ({f"the source {source}": sources} if sources is not None else {}))
    reference_sets = [texts[path] for path in references]
    runs = {name: [texts[path] for path in files] for name, files in systems.items()}
    if bleu.multi_bleu and not bleu.tokenize:
        for path, lines in texts.items():
            # Text that was not tokenised silently loses several points.
            if sum(bool(re.search(r"[^\W\d]\.$", line.rstrip()[-2:])) for line in lines) > len(lines) / 4:
                warn(f"{path}: --multi-bleu expects tokenised text. `morphemb preprocess --lang en` tokenises it.")

    words = subset = None
    if sources and train_source:
        words = count_words(read_sentences(train_source, lang=pipeline.lang, **source_reading), sources, pipeline)
    if words and choice.rare_variants and not (subset := rare_variant_lines(words, choice.ratio)):
        raise MorphembError(f"No sentence of {source} has a rare variant. Try a --ratio below {choice.ratio:g}.")
    comparison = compare_systems(reference_sets, runs, bleu, subset=subset, **asdict(significance))
    baseline, *others = runs
    gains = {
        name: largest_gains(reference_sets, runs[baseline], runs[name], choice.gains, bleu, subset)
        for name in others
        if choice.gains
    }
    lines_from_one = [index + 1 for index in subset] if subset else None
    transliteration = pipeline.language.transliteration or Pipeline().language.transliteration
    return TranslationScores(comparison, len(reference_sets[0]), lines_from_one, gains, sources, words, transliteration)


def _has_format(path: StrPath) -> bool:
    return bool(_NAMED_FORMAT.search(str(path)))


def _read(path: StrPath, lang: str | None, reading: FileKeywords) -> list[str]:
    """A translation may look like anything, so only a file's name or the user can say that it has a format."""
    if _has_format(path) or reading.get("input_format"):
        return list(read_sentences(path, lang=lang, **reading))
    return list(chain.from_iterable(read_batches(path, encoding=reading.get("encoding"))))
