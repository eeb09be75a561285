"""The words of an artefact that was built under earlier text rules. They keep their tokens and lemmas."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from morphemb.runtime.storage import load_array, reading_artefact, stored_text
from morphemb.text.steps import TextSteps

_WORDS, _LEMMAS, _ENTRIES = "earlier_words.txt", "earlier_lemmas.txt", "earlier_entries.npy"
_SEAMS = "earlier_seams.npy"
_TOKENS_AT_ONCE = 1 << 24
# How a translator of format 1 names a lemma's row in its vocabulary.
_LEMMA_ROW = b"lemma "
_NO_LEMMAS: list[str] = []


@dataclass(frozen=True, eq=False)
class EarlierWords:
    """The lists stay in UTF-8, one item a line, until a word is looked up."""

    folder: Path
    word_lines: bytes
    lemma_lines: bytes
    # Rows of word numbers, lemma numbers and counts. A translator stores none.
    entries: np.ndarray
    # Only a segmented corpus has these: the numbers of each two words that it has joined, as in و+ كتاب.
    seams: np.ndarray | None = None

    @cached_property
    def words(self) -> dict[str, list[str]]:
        """Each word's lemmas, commonest first."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        with reading_artefact(self.folder):
            words, lemmas = (lines.decode().split("\n")[:-1] for lines in (self.word_lines, self.lemma_lines))
            for word, lemma in self.entries[:2, np.argsort(-self.entries[2], kind="stable")].T.tolist():
                if not (0 <= word < len(words) and 0 <= lemma < len(lemmas)):
                    raise ValueError("it pairs a word with a lemma that it does not have")
                found[words[word]].append(lemmas[lemma])
        return dict.fromkeys(words, _NO_LEMMAS) | found

    @cached_property
    def lemmas(self) -> frozenset[str]:
        with reading_artefact(self.folder):
            return frozenset(self.lemma_lines.decode().split("\n")[:-1])

    def has_all(self, tokens: str) -> bool:
        return all(map(self.words.__contains__, tokens.split()))

    @cached_property
    def _seams(self) -> frozenset[tuple[str, str]]:
        words = dict(enumerate(self.word_lines.decode().split("\n")))
        pairs = [] if self.seams is None else self.seams.tolist()
        return frozenset((words.get(first, ""), words.get(second, "")) for first, second in pairs)

    def has_form(self, form: str) -> bool:
        """Whether a word may have been stored as these segments."""
        return self.has_all(form) and (self.seams is None or self._seams.issuperset(pairwise(form.split())))

    def joined_form(self, word: str, before: str = "") -> str:
        """Segments that spell the word and that the corpus has joined, or nothing. `before` is the one before them."""
        if not word:
            return "" if before.endswith("+") else before
        for size in range(1, len(word) + 1):
            piece = word[:size]
            for token in (f"{piece}+", piece, f"+{piece}"):
                fits = (before, token) in self._seams if before else token in self.words and token[0] != "+"
                if fits and (rest := self.joined_form(word[size:], token)):
                    return f"{before} {rest}".lstrip()
        return ""

    def kept_tokens(self, strings: Sequence[str], text: str, steps: TextSteps) -> str:
        """`text` has a line for each string. One is split with fewer rules if only that gives known tokens."""
        for standardize in (True, False):
            if (plain := steps.split(strings, standardize, mend_words=False)) == text:
                continue
            lines = text.split("\n")
            for row, other in enumerate(plain.split("\n")):
                if other != lines[row]:
                    today, before = steps.normalize_each([lines[row], other])
                    lines[row] = other if self.has_all(before) and not self.has_all(today) else lines[row]
            text = "\n".join(lines)
        return text

    def changed_lemmas(self, words: Sequence[str], lemmas: Sequence[str]) -> list[int]:
        """The places of its words that were not stored with these lemmas."""
        if not self.lemma_lines:
            return []
        stored = zip(map(self.words.get, words), lemmas, strict=True)
        return [row for row, (own, lemma) in enumerate(stored) if own is not None and lemma not in (own or self.lemmas)]

    def __reduce__(self) -> tuple[object, ...]:
        return EarlierWords, (self.folder, self.word_lines, self.lemma_lines, self.entries, self.seams)

    def save(self, folder: Path) -> None:
        (folder / _WORDS).write_bytes(self.word_lines)
        (folder / _LEMMAS).write_bytes(self.lemma_lines)
        np.save(folder / _ENTRIES, self.entries)
        if self.seams is not None:
            np.save(folder / _SEAMS, self.seams)

    @classmethod
    def load(cls, folder: Path) -> "EarlierWords":
        entries = np.array(load_array(folder / _ENTRIES, np.int64, (3, None)))
        seams = np.array(load_array(folder / _SEAMS, np.int64, (None, 2))) if (folder / _SEAMS).exists() else None
        return cls(folder, stored_text(folder / _WORDS), stored_text(folder / _LEMMAS), entries, seams)

    @classmethod
    def of_artefact(cls, folder: Path, is_segmented: bool) -> "EarlierWords | None":
        """From the files of a corpus, of vectors, or of one side of a translator."""
        entries = np.zeros((3, 0), np.int64)
        if (folder / "vocabulary.txt").exists():
            units = stored_text(folder / "vocabulary.txt").splitlines(keepends=True)
            lemmas = (unit.removeprefix(_LEMMA_ROW) for unit in units if unit.startswith(_LEMMA_ROW))
            return cls(folder, b"".join(unit for unit in units if b" " not in unit), b"".join(lemmas), entries)
        if not (folder / "words.txt").exists():
            return None
        if (folder / "word_lemmas.npy").exists():
            dtype = np.uint32 if (folder / "codes.npy").exists() else np.int64  # shrunk vectors have codes
            entries = load_array(folder / "word_lemmas.npy", dtype, (3, None)).astype(np.int64)
        elif (folder / "entry_counts.npy").exists():
            counts = load_array(folder / "entry_counts.npy", np.int64, (None,))
            ids = (load_array(folder / f"entry_{name}.npy", np.int32, counts.shape) for name in ("words", "lemmas"))
            entries = np.stack([*ids, counts])
        lemma_lines = stored_text(folder / "lemmas.txt") if entries.size else b""
        words = stored_text(folder / "words.txt")
        has_text = is_segmented and (folder / "tokens.npy").exists()
        return cls(folder, words, lemma_lines, entries, _seams(folder, words, entries[0]) if has_text else None)


def _seams(folder: Path, word_lines: bytes, entry_words: np.ndarray) -> np.ndarray:
    words, tokens = word_lines.split(b"\n"), load_array(folder / "tokens.npy", np.int32, (None,))
    leads, follows = (np.array([side(word, b"+") for word in words]) for side in (bytes.endswith, bytes.startswith))
    found = np.zeros(0, np.int64)
    for start in range(0, len(tokens), _TOKENS_AT_ONCE):
        # The corpus checks its own numbers, but only after this.
        ids = entry_words.take(tokens[start : start + _TOKENS_AT_ONCE + 1], mode="clip").clip(0, len(words) - 1)
        found = np.union1d(found, (ids[:-1] << 32 | ids[1:])[leads[ids[:-1]] | follows[ids[1:]]])
    return np.stack([found >> 32, found & 0xFFFFFFFF], axis=1)
