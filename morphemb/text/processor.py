"""A Pipeline at work: its steps in order, with the analyser and the caches that they need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from morphemb.languages import analyzers as registry
from morphemb.languages.analyzer import Readings, Style, WordAnalyzer
from morphemb.languages.arabic.analysis.evidence import CARELESS, Evidence, Habits
from morphemb.languages.arabic.script import ARABIC_LANGUAGES, ARABIC_WORD
from morphemb.languages.arabic.segmentation.joining import is_clitic
from morphemb.languages.arabic.segmentation.schemes import SCHEMES, UNSEGMENTED
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.threads import thread_count
from morphemb.text.expansion import chunks, hash_words, number_hashes, number_tokens
from morphemb.text.moses import moses
from morphemb.text.normalization import clean, lowercase, normalize_arabic
from morphemb.text.stop_words import StopWords

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline

# Strings that the cache holds before it starts afresh: a few hundred megabytes.
_CACHED_STRINGS = 1_000_000
_LINES_AT_ONCE = 1000


class Token(NamedTuple):
    word: str
    lemma: str
    root: str
    analyzed: bool


@dataclass(frozen=True)
class Entries:
    """Rows of distinct (word, lemma) pairs."""

    rows: Ragged
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: np.ndarray
    spellings: dict[str, str] = field(default_factory=dict)

    def as_tokens(self) -> list[list[Token]]:
        tokens = list(map(Token, self.words, self.lemmas, self.roots, self.analyzed.tolist()))
        flat = [tokens[entry] for entry in self.rows.values.tolist()]
        return [flat[start:stop] for start, stop in pairwise(self.rows.offsets.tolist())]


class Processor:
    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline
        self._arabic = pipeline.lang in ARABIC_LANGUAGES
        self._style = Style(SCHEMES[pipeline.scheme], pipeline.normalize == "enr", pipeline.normalize == "none")
        self._analyzes = pipeline.analyzer not in (None, registry.GIVEN)
        self._cache: dict[str, list[Token]] = {}

    @cached_property
    def _analyzer(self) -> WordAnalyzer:
        pipeline = self._pipeline
        return registry.open_word_analyzer(str(pipeline.analyzer), pipeline.lang, pipeline.fingerprint, self._style)

    @cached_property
    def _stop_words(self) -> StopWords:
        return StopWords(self._pipeline.stop_words or (), self._pipeline.lang)  # type: ignore[arg-type]

    @cached_property
    def _evidence(self) -> Evidence:
        # Whoever asks for spelling to be restored has a text that lacks it.
        return self._pipeline.evidence or Evidence.none(CARELESS if self._style.restores_spelling else Habits())

    @cached_property
    def _evidence_for_finished(self) -> Evidence:
        return replace(self._evidence, habits=CARELESS) if self._pipeline.normalize == "full" else self._evidence

    def _typed(self, strings: Sequence[str]) -> str:
        """A line of tokens for each string, still with the hamzas and diacritics that guide the analyser."""
        pipeline = self._pipeline
        if pipeline.pretokenized and pipeline.normalize == "none":
            return "\n".join(strings)
        text = clean(strings, self._arabic and pipeline.normalize != "none")
        return text if pipeline.pretokenized else moses(pipeline.lang).split(text)

    def _finished(self, text: str) -> str:
        pipeline = self._pipeline
        if self._arabic:
            text = normalize_arabic(text, pipeline.normalize, self._style.scheme.diacritizes)
        return lowercase(text, pipeline.lang) if pipeline.lowercase else text

    def _finish_each(self, tokens: Sequence[str]) -> list[str]:
        return [word for chunk in chunks(tokens) for word in self._finished("\n".join(chunk)).split("\n")]

    def _for_analyzer(self, tokens: list[str]) -> list[str]:
        """Text that is not normalised must still be recognised."""
        if not (self._arabic and self._pipeline.normalize == "none" and tokens):
            return tokens
        cleaned = clean(tokens, arabic=True).split("\n")
        return [
            plain if plain != token and ARABIC_WORD.fullmatch(plain) else token
            for plain, token in zip(cleaned, tokens, strict=True)
        ]

    def tokenize_lines(self, lines: Iterable[str]) -> list[list[str]]:
        if self._analyzes and self._style.rewrites:
            return [[token.word for token in tokens] for tokens in self.analyze_lines(lines)]
        result = []
        for chunk in chunks(list(lines), _LINES_AT_ONCE):
            typed = self._typed_lines(chunk)
            if self._pipeline.stop_words:
                typed = list(map(self._without_stop_words, typed))
            result += [line.split() for line in self._finish_each(typed)]
        return result

    def _typed_lines(self, lines: Sequence[str]) -> list[str]:
        sentences = [line.split() for line in lines]
        strings = iter(self._typed(list(chain.from_iterable(sentences))).split("\n"))
        return [" ".join(islice(strings, len(sentence))) for sentence in sentences]

    def _without_stop_words(self, line: str) -> str:
        tokens = line.split()
        return " ".join(compress(tokens, ~self._stop_words.find(tokens)))

    def analyze_lines(self, lines: Iterable[str]) -> list[list[Token]]:
        if self._pipeline.needs_context:
            return self._in_context([line.split() for line in self._typed_lines(list(lines))]).as_tokens()
        sentences = [line.split() for line in lines]
        # Replaced, never cleared, as another thread may be reading it.
        cache = self._cache = self._cache if len(self._cache) < _CACHED_STRINGS else {}
        if new := [string for string in dict.fromkeys(chain.from_iterable(sentences)) if string not in cache]:
            entries, _ = self.expand(new, None, thread_count(None))
            cache.update(zip(new, entries.as_tokens(), strict=True))
        return [list(chain.from_iterable(map(cache.__getitem__, strings))) for strings in sentences]

    def analyze_words(self, words: Sequence[str]) -> list[Token]:
        """For finished tokens, which are not split, dropped or changed again."""
        style = replace(self._style, scheme=UNSEGMENTED, restores_spelling=False)
        if not self._analyzes:
            readings = Readings.blank(len(words))
        elif self._pipeline.needs_context:
            readings = self._sentence_readings([[word] for word in words], style)
        else:
            evidence = self._evidence_for_finished
            readings = self._analyzer.analyze(
                self._for_analyzer(list(words)), style, evidence, None, thread_count(None)
            )
        lemmas = self._lemmas(readings)
        columns = zip(words, lemmas.tolist(), readings.roots.tolist(), readings.analyzed.tolist(), strict=True)
        return [Token(word, lemma or word, root, analyzed) for word, lemma, root, analyzed in columns]

    def expand(
        self,
        strings: Sequence[str],
        counts: np.ndarray | None,
        threads: int,
        learn: bool = False,
        spellings: bool = False,
    ) -> tuple[Entries, Evidence | None]:
        """With counts, the analyser learns from the strings first."""
        texts = map(self._typed, chunks(strings))
        if not self._analyzes and not self._pipeline.stop_words and not spellings:
            rows, words = number_tokens(map(self._finished, texts), threads)
            return Entries(rows, words, words, [""] * len(words), np.zeros(len(words), bool)), None
        rows, tokens = number_tokens(texts, threads)
        readings = Readings.blank(len(tokens))
        if counts is not None:
            counts = np.bincount(rows.values, np.repeat(counts, rows.lengths), len(tokens))
        if self._analyzes:
            readings = self._analyzer.analyze(
                self._for_analyzer(tokens), self._style, self._evidence, counts if learn else None, threads
            )
        entries = self._entries(rows, tokens, readings)
        if spellings and counts is not None:
            totals: Counter[str] = Counter()
            pipeline = self._pipeline
            text = "\n".join(readings.forms or tokens)
            if self._arabic and pipeline.normalize != "none":
                text = normalize_arabic(text, "diacritics", self._style.scheme.diacritizes)
            for form, count in zip(text.split("\n"), counts.tolist(), strict=False):
                for piece in form.split():
                    totals[piece] += count
            written = [piece for piece, _ in reversed(totals.most_common())]
            best = dict(zip(self._finish_each(written), written, strict=True))
            entries.spellings.update({word: best[word] for word in entries.words if best[word] != word})
        return entries, readings.evidence

    def _sentence_readings(self, sentences: list[list[str]], style: Style) -> Readings:
        analyzer = registry.open_sentence_analyzer(str(self._pipeline.analyzer), self._pipeline.fingerprint)
        return analyzer.analyze_sentences([self._for_analyzer(sentence) for sentence in sentences], style)

    def _in_context(self, sentences: list[list[str]]) -> Entries:
        tokens = list(chain.from_iterable(sentences))
        rows = Ragged.from_lengths(np.array(list(map(len, sentences)), np.int64), np.arange(len(tokens)))
        return self._entries(rows, tokens, self._sentence_readings(sentences, self._style))

    def _lemmas(self, readings: Readings) -> np.ndarray:
        """A dictionary's lemma keeps its spelling. A guessed one is the writer's, so it is normalised as words are."""
        lemmas = readings.lemmas.copy()
        changing = np.flatnonzero(
            (lemmas != "") & (~readings.analyzed | (self._pipeline.lowercase and not self._arabic))
        )
        lemmas[changing] = self._finish_each(lemmas[changing].tolist())
        return lemmas

    def _entries(self, rows: Ragged, tokens: list[str], readings: Readings) -> Entries:
        """Turn rows of typed tokens into rows of entries. A token has several pieces if the scheme splits it."""
        lemmas, roots, analyzed = self._lemmas(readings), readings.roots, readings.analyzed
        piece_ids, pieces = np.arange(len(tokens)), tokens
        if readings.forms is not None:
            split, pieces = number_tokens(map("\n".join, chunks(readings.forms)))
            piece_ids, owners = split.values, np.repeat(np.arange(len(tokens)), np.diff(split.offsets))
            rows = rows.through(Ragged(split.offsets, np.arange(len(owners))))
            clitics = np.fromiter(map(is_clitic, pieces), bool)[piece_ids]
            lemmas, roots = np.where(clitics, "", lemmas[owners]), np.where(clitics, "", roots[owners])
            analyzed = analyzed[owners] | clitics

        finished = np.array(self._finish_each(pieces), object)
        kept = finished != ""
        if self._pipeline.stop_words:
            kept &= ~self._stop_words.find(pieces)
        kept = kept[piece_ids]
        rows, kept_rows = rows.where(kept[rows.values]), np.flatnonzero(kept)
        words, lemmas = finished[piece_ids[kept]], lemmas[kept]
        own = lemmas == ""
        lemmas[own] = words[own]
        # Squared, as a plain sum of hashes would let a word and its lemma trade letters.
        lemma_hashes = hash_words(lemmas.tolist())
        pairs = hash_words(words.tolist()) + lemma_hashes * (lemma_hashes >> 1)
        entry_ids, is_first = number_hashes(pairs)
        firsts = kept_rows[is_first]
        columns = words[is_first].tolist(), lemmas[is_first].tolist(), roots[firsts].tolist(), analyzed[firsts]
        return Entries(Ragged(rows.offsets, entry_ids[(np.cumsum(kept) - 1)[rows.values]]), *columns)
