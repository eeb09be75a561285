"""Counting the pairs of words and phrases that the links of a parallel text support (Koehn, Och and Marcu 2003).

A phrase begins and ends with a content word, and has no punctuation. Two phrases are a pair if each content word of
either is linked, and only to words of the other.
"""

from itertools import compress

import numpy as np

from morphemb.bitext.aligner import Aligner, line_spans
from morphemb.bitext.tokens import EncodedLines, TokenTable
from morphemb.runtime.ragged import offsets_of
from morphemb.text.expansion import hash_words
from morphemb.vectors.link_counts import PairCounts

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_EDGE_MARKS = "\"'.,:;!?()[]{}«»“”‘’،؛؟…\u200e\u200f"
# Where a language has no list of stop words, those this frequent stand in.
_FUNCTION_WORD_SHARE = 3e-3
_BEST_EXAMPLE_TOKENS, _MOST_OUTER = 10, 3
_LINE_START_COST = 10_000

# `written`, `words` and `lemmas` are hashes of each side's phrase. The others describe the best example:
# `edges` has the first and last tokens, and `outer` is how many words before the other phrase are linked to the first.
PHRASE_PAIR = np.dtype(
    [
        *((name, np.uint64, 2) for name in ("written", "words", "lemmas")),
        ("count", np.int32),
        ("cost", np.int16),
        ("line", np.int64),
        ("starts", np.int32, 2),
        ("lengths", np.int8, 2),
        ("outer", np.int8, 2),
        ("edges", np.int32, (2, 2)),
    ]
)


class Vocabulary:
    """What phrases need of one side's tokens and strings, kept up with its TokenTable."""

    def __init__(self, table: TokenTable) -> None:
        self.table, self.lemmas = table, list[str]()
        language = table.vectors.pipeline.language
        self._is_stop_word = language.stop_word_test(language.stop_words, True) if language.stop_words else None
        self.is_content, self.counts = np.zeros(0, bool), np.zeros(0, np.int64)
        self.lemma_hashes, self.string_hashes = np.zeros(0, np.uint64), np.zeros(1, np.uint64)

    def update(self, lines: EncodedLines) -> None:
        table, vectors, known = self.table, self.table.vectors, len(self.lemmas)
        words, rows, lemma_rows = table.words[known:], table.rows[known:], table.lemma_rows[known:]
        is_stored = (lemma_rows >= 0) & (vectors.lemmas is not None)
        stored = iter(vectors.lemmas.vocabulary.words_at(lemma_rows[is_stored].tolist()) if vectors.lemmas else ())
        analyzed = iter(vectors.pipeline.without_context.lemmatize_words(list(compress(words, ~is_stored))))
        self.lemmas += [next(stored if own else analyzed) for own in is_stored.tolist()]
        self.lemma_hashes = np.append(self.lemma_hashes, hash_words(self.lemmas[known:]))
        if self._is_stop_word is None:
            is_function = (rows >= 0) & (vectors.counts[rows] > _FUNCTION_WORD_SHARE * vectors.counts.sum())
        else:
            spellings = [
                vectors.spellings[row] if row >= 0 else word for word, row in zip(words, rows.tolist(), strict=True)
            ]
            is_function = np.fromiter(map(self._is_stop_word, spellings), bool, len(words))
        is_function |= np.fromiter(map(vectors.pipeline.language.is_clitic, words), bool, len(words))
        self.is_content = np.append(self.is_content, table.is_word[known:] & ~is_function)
        counts = np.bincount(lines.tokens.values, minlength=len(table.words))
        self.counts = counts + np.pad(self.counts, (0, len(words)))
        strings = table.strings(np.arange(len(self.string_hashes), len(table.tokens_of_strings)))
        self.string_hashes = np.append(
            self.string_hashes, hash_words([own.strip(_EDGE_MARKS) or own for own in strings])
        )

    def key(self, text: str, as_lemmas: bool) -> int:
        """The hash of a typed phrase's words, or of their lemmas."""
        self.update(encoded := self.table.encode([text]))
        hashes = (self.lemma_hashes if as_lemmas else self.table.hashes)[encoded.tokens.values]
        return int(_hash_spans(hashes, np.array([[0, len(hashes)]]))[0])


def count_phrases(
    aligner: Aligner, vocabularies: list[Vocabulary], sides: list[EncodedLines], max_words: int, first_line: int
) -> np.ndarray:
    """The PHRASE_PAIR of each distinct pair in a batch."""
    tokens = sides[0].tokens, sides[1].tokens
    ends = aligner.link(tokens, line_spans(tokens))
    is_content = [own.is_content[side.values] for own, side in zip(vocabularies, tokens, strict=True)]
    links = ends[:, 0] << 32 | ends[:, 1]
    ends = ends[is_content[0][ends[:, 0]] & is_content[1][ends[:, 1]]]
    reaches, barriers = [], []
    for side, table in enumerate(aligner.tables):
        size = len(is_content[side])
        lows, highs = np.full(size + max_words, 2**62), np.full(size + max_words, -1)
        np.minimum.at(lows, ends[:, side], ends[:, 1 - side])
        np.maximum.at(highs, ends[:, side], ends[:, 1 - side])
        reaches.append((lows, highs))
        barriers.append(offsets_of(~table.is_word[tokens[side].values] | (is_content[side] & (highs[:size] < 0))))
    spans = np.concatenate([_consistent(reaches, length, max_words) for length in range(1, max_words + 1)])
    lines = tokens[0].offsets.searchsorted(spans[:, 0, 0], "right") - 1
    kept = spans[:, 0, 1] <= tokens[0].offsets[lines + 1]
    for side, before in enumerate(barriers):
        kept &= before[spans[:, side, 0]] == before[spans[:, side, 1]]
    spans, lines = spans[kept], lines[kept]

    found = np.zeros(len(spans), PHRASE_PAIR)
    found["count"], found["line"], found["lengths"] = 1, first_line + lines, np.diff(spans)[:, :, 0]
    found["cost"] = np.abs(np.maximum(tokens[0].lengths, tokens[1].lengths) - _BEST_EXAMPLE_TOKENS).clip(max=9999)[
        lines
    ]
    for side, (own, encoded) in enumerate(zip(vocabularies, sides, strict=True)):
        values, strings = encoded.tokens.values, encoded.strings.values
        written = np.repeat(own.string_hashes[strings], own.table.tokens_of_strings.lengths[strings])
        words = own.table.hashes[values]
        for name, hashes in (("written", written + words), ("words", words), ("lemmas", own.lemma_hashes[values])):
            found[name][:, side] = _hash_spans(hashes, spans[:, side])
        found["starts"][:, side] = spans[:, side, 0] - encoded.tokens.offsets[lines]
        # A line's first word does not show whether its capital is a name's.
        found["cost"] += _LINE_START_COST * own.table.vectors.pipeline.lowercase * (found["starts"][:, side] == 0)
        found["edges"][:, side] = values[spans[:, side] - (0, 1)]
        for distance in range(1, _MOST_OUTER + 1):
            source, target = (spans[:, :, 0] - np.eye(2, dtype=np.int64)[1 - side] * distance).T
            found["outer"][:, side] += PairCounts(links, np.ones(len(links))).get(source, target) > 0
    return merge_phrases(found)


def _consistent(reaches: list[tuple[np.ndarray, np.ndarray]], length: int, max_words: int) -> np.ndarray:
    """[pair, side, (start, stop)] for source phrases of one length whose links, and their links, stay in the pair."""
    (lows, highs), (back_lows, back_highs) = reaches
    starts = np.flatnonzero(highs >= 0)
    starts = starts[highs[starts + length - 1] >= 0]
    inside = np.arange(length)[:, None] + starts
    firsts, lasts = lows[inside].min(axis=0), highs[inside].max(axis=0)
    spans = np.column_stack([starts, starts + length, firsts, lasts + 1])[lasts - firsts < max_words]
    inside = np.minimum(np.arange(max_words)[:, None] + spans[:, 2], spans[:, 3] - 1)
    fits = (back_lows[inside].min(axis=0) >= spans[:, 0]) & (back_highs[inside].max(axis=0) < spans[:, 1])
    return np.asarray(spans[fits].reshape(-1, 2, 2))


def _hash_spans(hashes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    result = np.zeros(len(spans), np.uint64)
    for offset in range(int(np.diff(spans).max(initial=0))):
        inside = np.flatnonzero(spans[:, 0] + offset < spans[:, 1])
        result[inside] = combined(result[inside], hashes[spans[inside, 0] + offset])
    return result


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One hash of two, which depends on their order."""
    return np.asarray((first ^ first >> np.uint64(31)) * _MIXER + second)


def groups(keys: np.ndarray, costs: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each distinct key, the first item of least cost and the sum of the counts; and for each item, its group."""
    order = np.lexsort((costs, keys))
    is_first = np.append(True, keys[order][1:] != keys[order][:-1])[: len(keys)]
    members = np.empty(len(keys), np.int64)
    members[order] = is_first.cumsum() - 1
    return order[is_first], np.bincount(members, counts).astype(np.int64), members


def merge_phrases(found: np.ndarray) -> np.ndarray:
    best, counts, _ = groups(combined(*found["written"].T), found["cost"], found["count"])
    merged: np.ndarray = found[best]
    merged["count"] = counts
    return merged
