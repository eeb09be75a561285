"""A Pipeline's analyser, and how it makes the final tokens and lemmas of typed tokens."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress, count, filterfalse, islice, pairwise, repeat
from operator import is_, not_
from typing import NamedTuple

import numpy as np

from morphemb.context.model import ContextModel, shipped_model
from morphemb.context.trained import NoAnalyzer, TrainedAnalyzer, TrainedModel
from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState, Evidence
from morphemb.languages.candidates import Candidates, only_candidates
from morphemb.languages.language import GIVEN
from morphemb.languages.registry import get_language
from morphemb.runtime.ragged import Ragged
from morphemb.text.earlier_words import EarlierWords
from morphemb.text.expansion import Entries, chunks, commonest_spellings, hash_words, number_hashes, number_tokens
from morphemb.text.normalization import clean
from morphemb.text.settings import PipelineSettings
from morphemb.text.steps import TextSteps

_LINES_AT_ONCE = 1000
# In powers of ten. Known pieces are weak evidence, as they may have come from other words.
_CLOSE = 1.5
# No analyser has split a longer word.
_LONGEST_WORD = 30


class Segments(NamedTuple):
    """Columns with an item for each output token. A scheme makes several of one typed token, and a stop word none."""

    owners: Sequence[int]  # the typed token that each came from; a range if each gave exactly one
    typed: list[str]
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: list[bool]


class Processor:
    """Safe to share among threads."""

    def __init__(
        self,
        settings: PipelineSettings,
        state: AnalyzerState | None,
        trained: TrainedModel | None,
        earlier: EarlierWords | None,
    ) -> None:
        self._settings, self._state, self._trained, self._earlier = settings, state, trained, earlier
        self.language = language = settings.language
        self._steps = TextSteps(settings)
        self.recognizable = self._steps.recognizable
        self._analyzes = settings.analyzer not in (None, GIVEN)
        self.rewrites = language.rewrites_words(settings.scheme, settings.normalize)
        self._is_stop_word = None
        if isinstance(settings.stop_words, tuple):
            listed = language.standardize(clean(settings.stop_words)).split()
            self._is_stop_word = language.stop_word_test(listed, settings.keep_contractions)
        self._is_plain_word = re.compile(f"[A-Za-z0-9{language.plain_letters}]+").fullmatch
        self.is_clitic = lru_cache(maxsize=1000)(language.is_clitic)

    @cached_property
    def analyzer(self) -> Analyzer:
        name = str(self._settings.analyzer)
        state = self._state or AnalyzerState(name, self.language.analyzer_fingerprint(name))
        style = self._settings.scheme, self._settings.normalize
        if not (model := self._trained):
            return self.language.open_analyzer(state, *style)
        state = AnalyzerState(str(model.base), model.base_fingerprint, state.evidence)
        base = get_language(model.lang).open_analyzer(state, *style) if model.base else NoAnalyzer()
        return TrainedAnalyzer(model, base, keeps_marks=self._settings.normalize == "none")

    @cached_property
    def context_model(self) -> ContextModel | None:
        if not (self._settings.context and self._analyzes):
            return None
        if self._trained:
            return self._trained.context
        folder = self.language.context_folder(str(self._settings.analyzer))
        return None if folder is None else shipped_model(folder)

    def split(self, strings: Sequence[str]) -> str:
        """A line of typed tokens for each string."""
        text = self._steps.split(strings)
        return self._earlier.kept_tokens(strings, text, self._steps) if self._earlier else text

    def tokens(self, line: str) -> list[str]:
        """This and `tokenize_lines` are for settings under which no analyser `rewrites` words."""
        # Most queries are one word, which has nothing to clean or split.
        if not self._is_stop_word and self._is_plain_word(line) and self.language.mend_words(line) == line:
            return [self._steps.unify(line)]
        return self.tokenize_lines([line])[0]

    def tokenize_lines(self, lines: Sequence[str]) -> list[list[str]]:
        result = []
        for chunk in chunks(lines, _LINES_AT_ONCE):
            sentences = [line.split() for line in chunk]
            strings = iter(self.split(list(chain.from_iterable(sentences))).split("\n"))
            typed = [" ".join(islice(strings, len(sentence))) for sentence in sentences]
            if self._is_stop_word:
                typed = [" ".join(filterfalse(self._is_stop_word, line.split())) for line in typed]
            result += [line.split() for line in self._steps.normalize_each(typed)]
        return result

    def analyze(self, typed: list[str], threads: int | None = None) -> Analyses:
        if self._analyzes:
            return self.analyzer.analyze(self.recognizable(typed), threads)
        return Analyses.blank(len(typed))

    def candidates(self, typed: list[str], threads: int | None = None) -> Candidates:
        if self._analyzes:
            return self.analyzer.candidates(self.recognizable(typed), threads)
        return only_candidates(typed, Analyses.blank(len(typed)))

    def analyze_words(self, words: list[str]) -> Analyses:
        """For a Pipeline's own tokens, which are not split, dropped or changed again."""
        return self.analyzer.analyze_tokens(self.recognizable(words)) if self._analyzes else self.analyze(words)

    def word_candidates(self, words: list[str]) -> Candidates:
        return self.analyzer.token_candidates(self.recognizable(words)) if self._analyzes else self.candidates(words)

    def word_lemmas(self, words: list[str], found: Analyses) -> list[str]:
        lemmas = [lemma or word for lemma, word in zip(self._lemmas(found), words, strict=True)]
        return self._kept_lemmas(words, lemmas, found.roots)

    def _kept_lemmas(self, words: list[str], lemmas: list[str], roots: list[str]) -> list[str]:
        """An earlier artefact's word has the lemma that it was stored with, or else one that the artefact knows."""
        earlier = self._earlier
        if not (earlier and self._analyzes and (rows := earlier.changed_lemmas(words, lemmas))):
            return lemmas
        found = self.word_candidates([words[row] for row in rows])
        others = found.analyses(range(len(found.lemmas)))
        other_lemmas = self._lemmas(others)
        for row, (start, stop) in zip(rows, pairwise(found.offsets.tolist()), strict=True):
            word = words[row]
            root_of = {other_lemmas[other] or word: others.roots[other] for other in reversed(range(start, stop))}
            known = (lemma for lemma in (*reversed(root_of), word) if lemma in earlier.lemmas)
            lemmas[row] = next(chain(earlier.words[word], known), lemmas[row])
            roots[row] = root_of.get(lemmas[row], "")
        return lemmas

    def _keep_segments(self, typed: list[str], analyses: Analyses, earlier: EarlierWords) -> None:
        """A word whose pieces are new to an earlier artefact is split as a close rival has it, if that fits."""
        forms = analyses.forms or []
        rows = [row for row, form in enumerate(self._steps.normalize_each(forms)) if not earlier.has_form(form)]
        found = self.candidates([typed[row] for row in rows])
        others = found.analyses(range(len(found.lemmas)))
        fits = list(map(earlier.has_form, self._steps.normalize_each(others.forms or [])))
        limit = _CLOSE if earlier.seams is None else np.inf
        for row, (start, stop) in zip(rows, pairwise(found.offsets.tolist()), strict=True):
            if rivals := [other for other in range(start, stop) if fits[other] and found.costs[other] < limit]:
                for column, source in zip(vars(analyses).values(), vars(others).values(), strict=True):
                    column[row] = source[rivals[0]]
            elif earlier.has_all(word := self._steps.normalize_each([typed[row]])[0]):
                forms[row] = typed[row]
            elif len(word) <= _LONGEST_WORD:
                # Today's rules may no longer consider the stored analysis at all.
                forms[row] = earlier.joined_form(word) or forms[row]

    def _lemmas(self, analyses: Analyses) -> list[str]:
        """A dictionary's lemma keeps its spelling. A guessed one is the writer's, so it is normalised as words are."""
        lemmas, analyzed = analyses.lemmas, analyses.analyzed
        if guessed := [row for row in compress(count(), map(not_, analyzed)) if lemmas[row]]:
            for row, lemma in zip(guessed, self._steps.normalize_each([lemmas[row] for row in guessed]), strict=True):
                lemmas[row] = lemma
        if self._settings.lowercase and lemmas:
            return self.language.lowercase("\n".join(lemmas)).split("\n")
        return lemmas

    def segments(self, typed: list[str], analyses: Analyses, keep_places: bool = False) -> Segments:
        """With `keep_places`, a token that is dropped stays as an empty word."""
        owners: Sequence[int] = range(len(typed))
        if self._earlier and analyses.forms:
            self._keep_segments(typed, analyses, self._earlier)
        lemmas, roots, analyzed = self._lemmas(analyses), analyses.roots, analyses.analyzed
        if analyses.forms:
            typed = " ".join(analyses.forms).split(" ")
            owners = list(chain.from_iterable(map(repeat, owners, [form.count(" ") + 1 for form in analyses.forms])))
            # A clitic is its own lemma, so it reads an extra row at the end in place of its word's.
            is_clitic = self.is_clitic
            rows = [-1 if "+" in token and is_clitic(token) else row for token, row in zip(typed, owners, strict=True)]
            lemmas, roots = (list(map([*column, ""].__getitem__, rows)) for column in (lemmas, roots))
            analyzed = list(map([*analyzed, True].__getitem__, rows))

        words = self._steps.normalize_each(typed)
        lemmas = self._kept_lemmas(words, [lemma or word for lemma, word in zip(lemmas, words, strict=True)], roots)
        found = Segments(owners, typed, words, lemmas, roots, analyzed)
        dropped = set(filter(self._is_stop_word, set(typed))) if self._is_stop_word else ()
        if not dropped and all(words):
            return found
        kept = [word != "" and token not in dropped for token, word in zip(typed, words, strict=True)]
        if keep_places:
            return found._replace(words=[word if keep else "" for word, keep in zip(words, kept, strict=True)])
        return Segments._make(list(compress(column, kept)) for column in found)

    def expand(
        self, strings: Sequence[str], counts: np.ndarray, threads: int, *, learn: bool, spellings: bool
    ) -> tuple[Entries, Evidence | None]:
        texts = map(self.split, chunks(strings))
        if not self._analyzes and not self._is_stop_word:
            return self._expand_words(list(map(self._steps.as_written, texts)), counts, threads, spellings), None
        rows, typed = number_tokens(texts, threads)
        counts = np.bincount(rows.values, np.repeat(counts, rows.lengths), len(typed))
        evidence = None
        if learn and self._analyzes:
            analyses, evidence = self.analyzer.learn(self.recognizable(typed), counts, threads)
        else:
            analyses = self.analyze(typed, threads)
        return self.entries(rows, typed, analyses, counts, spellings), evidence

    def entries(
        self, rows: Ragged, typed: list[str], analyses: Analyses, counts: np.ndarray, spellings: bool
    ) -> Entries:
        """`rows` has the typed tokens of each string, and `counts` says how often each typed token occurs."""
        found = self.segments(typed, analyses)
        word_hashes = hash_words(found.words)
        # Hashing is slow, and many tokens are their own lemmas.
        own = bytes(map(is_, found.words, found.lemmas))
        lemma_hashes = word_hashes.copy()
        lemma_hashes[~np.frombuffer(own, bool)] = hash_words(list(compress(found.lemmas, map(not_, own))))
        # Squared, as a plain sum of hashes would let a word and its lemma trade letters.
        entry_ids, is_first = number_hashes(word_hashes + lemma_hashes * (lemma_hashes >> 1))
        if isinstance(found.owners, range):
            rows = Ragged(rows.offsets, entry_ids[rows.values])
        else:
            owners = np.array(found.owners, np.int64)
            rows = rows.through(Ragged.from_lengths(np.bincount(owners, minlength=len(typed)), entry_ids))
            counts = counts[owners]
        firsts = is_first.tolist()
        words, lemmas, roots = (list(compress(column, firsts)) for column in (found.words, found.lemmas, found.roots))
        written = {}
        if spellings:
            parts = [self._steps.as_written("\n".join(chunk)) for chunk in chunks(found.typed)]
            written = self._spellings(parts, list(map(self._steps.unify, parts)), number_hashes(word_hashes)[0], counts)
        analyzed = np.frombuffer(bytes(found.analyzed), bool)[is_first]
        return Entries(rows.offsets, rows.values, words, lemmas, roots, analyzed, written)

    def _expand_words(self, texts: list[str], counts: np.ndarray, threads: int, spellings: bool) -> Entries:
        """With no analyser and no stop words, the distinct tokens of the normalised text are the entries."""
        unified = list(map(self._steps.unify, texts))
        rows, words = number_tokens(unified, threads)
        written = self._spellings(texts, unified, rows.values, np.repeat(counts, rows.lengths)) if spellings else {}
        return Entries(rows.offsets, rows.values, words, words, [""] * len(words), np.zeros(len(words), bool), written)

    def _spellings(self, texts: list[str], unified: list[str], ids: np.ndarray, counts: np.ndarray) -> dict[str, str]:
        """Each word's commonest spelling, which comes last and so replaces the others."""
        written = commonest_spellings(texts, unified, ids, counts)
        return dict(zip(self._steps.unify(" ".join(written)).split(), written, strict=True))
