"""One side of a translator: from raw text to units (words or BPE pieces) and their numbers, and back."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.runtime.storage import damaged, read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.data.lemmas import WordLemmas

# These have numbers but no spelling, so no word of the text can be taken for one. END also starts a sentence.
UNKNOWN, END = 0, 1
RESERVED = 2
# The number of a padded position.
PADDING = -1
WORD_START = "\u2581"
# Stands for a token that is carried over from the source. No vocabulary has it, so its number is UNKNOWN.
COPY = ""

# Sentences, each as its units.
UnitLists = Sequence[Sequence[str]]


def _count(sentences: Iterable[Sequence[str]]) -> Counter[str]:
    counts = Counter(chain.from_iterable(sentences))
    del counts[COPY]
    return counts


def distinct_units(sentences: Iterable[Sequence[str]]) -> list[str]:
    """The most frequent first."""
    return [unit for unit, _ in _count(sentences).most_common()]


class UnitVocabulary:
    def __init__(self, units: list[str]) -> None:
        self.units = units

    @classmethod
    def most_frequent(cls, sentences: Iterable[Sequence[str]], size: int) -> "UnitVocabulary":
        return cls(distinct_units(sentences)[: size or None])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.units, range(RESERVED, len(self)), strict=True))

    def __contains__(self, unit: str) -> bool:
        return unit in self._numbers

    def __len__(self) -> int:
        return RESERVED + len(self.units)

    def spelling(self, number: int) -> str:
        return self.units[number - RESERVED] if number >= RESERVED else ""

    def numbers(self, units: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.get, units, repeat(UNKNOWN)), np.int64)


class Bpe:
    """Byte-pair encoding by sentencepiece. A word's first piece starts with WORD_START."""

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self.model = model
        self._processor = SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], merges: int) -> "Bpe":
        from sentencepiece import SentencePieceTrainer

        counts = _count(sentences)
        # Few merges suit little text: 3,000 for 20,000 short sentences, 14,000 for 200,000 long ones.
        merges = merges or round(8 * counts.total() ** 0.5)
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            # Its size counts the characters and its own unknown piece, as well as the merges.
            vocab_size=merges + len({WORD_START, *"".join(counts)}) + 1,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            split_by_unicode_script=False,
            split_by_number=False,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def pieces(self, word: str) -> list[str]:
        return [COPY] if word == COPY else self._processor.encode(word, out_type=str) or [WORD_START]


@dataclass(frozen=True)
class Side:
    pipeline: Pipeline
    vocabulary: UnitVocabulary
    bpe: Bpe | None = None
    # Only where the embedding reads lemmas.
    lemmas: WordLemmas | None = None
    # Only where search prefers them to other words that the pieces could spell.
    words: list[str] | None = None

    def units(self, sentences: list[list[str]]) -> list[list[str]]:
        """From sentences of tokens."""
        if self.bpe is None:
            return sentences
        pieces = cache(self.bpe.pieces)
        return [[piece for token in tokens for piece in pieces(token)] for tokens in sentences]

    def lengths(self, sentences: list[list[str]]) -> np.ndarray:
        """The units in each sentence of tokens."""
        if (bpe := self.bpe) is None:
            return np.fromiter(map(len, sentences), np.int64)
        size = cache(lambda token: len(bpe.pieces(token)))
        return np.fromiter((sum(map(size, tokens)) for tokens in sentences), np.int64)

    def tokens(self, units: list[str]) -> list[str]:
        return units if self.bpe is None else "".join(units).replace(WORD_START, " ").split()

    def write(self, folder: Path) -> dict[str, Any]:
        folder.mkdir()
        write_strings(folder / "vocabulary.txt", self.vocabulary.units)
        if self.bpe is not None:
            (folder / "bpe.model").write_bytes(self.bpe.model)
        record = {"pipeline": self.pipeline.save(folder), "units": len(self.vocabulary.units), "bpe": bool(self.bpe)}
        if self.lemmas is not None:
            write_strings(folder / "lemmas.txt", ("\t".join((word, *own)) for word, own in self.lemmas.items()))
            record["lemmas"] = len(self.lemmas)
        if self.words is not None:
            write_strings(folder / "words.txt", self.words)
            record["words"] = len(self.words)
        return record

    @classmethod
    def read(cls, folder: Path, record: dict[str, Any]) -> "Side":
        vocabulary = UnitVocabulary(read_strings(folder / "vocabulary.txt", record["units"]))
        try:
            bpe = Bpe((folder / "bpe.model").read_bytes() or b"empty") if record["bpe"] else None
        except RuntimeError as error:
            raise damaged(folder / "bpe.model", "sentencepiece cannot read it") from error
        lemmas = None
        if "lemmas" in record:
            rows = (line.split("\t") for line in read_strings(folder / "lemmas.txt", record["lemmas"]))
            lemmas = {word: (first, *others) for word, first, *others in rows}
        words = read_strings(folder / "words.txt", record["words"]) if "words" in record else None
        return cls(Pipeline.load(folder, dict(record["pipeline"])), vocabulary, bpe, lemmas, words)
