"""Precision of word translation against a dictionary."""

import hashlib
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from morphemb import __version__
from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.languages.language import UNSEGMENTED
from morphemb.metrics.dictionary import Dictionary, read_dictionary
from morphemb.metrics.settings import DrawSettings
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import check_coverage, known_share, mismatch
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.bilingual import BilingualVectors

RANKS = (1, 3, 5)


@dataclass(frozen=True, eq=False)
class LexiconScore:
    """The arrays have an item for each source word. `hits[i, j]` says that word i was right within RANKS[j]."""

    hits: np.ndarray
    covered: np.ndarray
    counts: np.ndarray
    dropped_entries: int
    signature: str

    def __repr__(self) -> str:
        return f"LexiconScore({', '.join(f'{name}={value!r}' for name, value in self.record().items())})"

    @property
    def precision(self) -> dict[int, float]:
        """In percent, at each of RANKS."""
        return dict(zip(RANKS, (100 * self.hits.mean(axis=0)).tolist(), strict=True))

    @property
    def words(self) -> int:
        return len(self.hits)

    @property
    def coverage(self) -> float:
        """The share of the words, from 0 to 1, that have a vector."""
        return float(self.covered.mean())

    def record(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("precision", "words", "coverage", "dropped_entries", "signature")
        }

    def draws(
        self,
        top: int = DrawSettings.top,
        draws: int = DrawSettings.draws,
        size: int = DrawSettings.size,
        seed: int = DrawSettings.seed,
    ) -> dict[int, dict[str, float]]:
        """The protocol of Alqaisi and O'Keefe: random draws from the `top` most frequent words.

        Returns, at each of RANKS, the draws' mean and their sample (ssd) and population (psd) standard deviations.
        """
        settings = DrawSettings(top, draws, size, seed)
        frequent = self.hits[np.argsort(-self.counts, kind="stable")[: settings.top]]
        if size > len(frequent):
            raise MorphembError(f"Cannot draw {size:,} of {len(frequent):,} words. Change --draw-size.")
        rng = np.random.default_rng(seed)
        scores = np.array([100 * rng.choice(frequent, size, replace=False).mean(axis=0) for _ in range(draws)])
        return {
            rank: {"mean": float(column.mean()), "ssd": float(column.std(ddof=1)), "psd": float(column.std())}
            for rank, column in zip(RANKS, scores.T, strict=True)
        }


def evaluate_lexicon(
    model: BilingualVectors,
    dictionary: TableArgument | Dictionary,
    *,
    reverse: bool = False,
    retrieval: str | None = None,
    columns: Columns | None = None,
    encoding: Encoding = None,
) -> LexiconScore:
    """Score a file of words and translations, a DataFrame, (source, target) pairs, or a dict of translations.

    A word is right if any of its translations is retrieved, and wrong if it has no vector. `reverse` translates the
    dictionary's targets into its sources.
    """
    if not isinstance(model, BilingualVectors):
        raise MorphembError(f"Word translation is scored on BilingualVectors, not on a {type(model).__name__}.")
    if not isinstance(dictionary, Dictionary):
        sides = model.source, model.target
        languages = [side.pipeline.lang for side in sides]
        dictionary = read_dictionary(dictionary, languages, columns, encoding, lambda i, w: known_share(sides[i], w))
    _check_sides(model, dictionary)
    words, translations = dictionary[1::-1] if reverse else dictionary[:2]
    side, into = model.direction(reverse)

    # Spellings of one word are merged before segmentation, so every scheme is scored on the same words.
    spellings = replace(side.pipeline, scheme=UNSEGMENTED, analyzer=None, stop_words=None).tokenize_lines(words)
    queries: dict[tuple[str, ...], tuple[str, list[str], set[str]]] = {}
    dropped = 0
    rows = zip(words, spellings, side.tokens_of(words), into.tokens_of(translations), strict=True)
    for word, spelling, tokens, answer in rows:
        if tokens and answer:
            queries.setdefault(tuple(spelling), (word, tokens, set()))[2].add(" ".join(answer))
        else:
            dropped += 1
    if not queries:
        raise MorphembError(f"The model's preprocessing leaves nothing of any row of {dictionary.name}.")

    asked = [word for word, _, _ in queries.values()]
    retrieved = list(model.translate_words(asked, max(RANKS), reverse, retrieval, written=False))
    covered = np.array(list(map(bool, retrieved)))
    check_coverage(covered, "words", dictionary.name)
    hits = [
        [any(token in answers for token, _ in best[:rank]) for rank in RANKS]
        for (_, _, answers), best in zip(queries.values(), retrieved, strict=True)
    ]
    counts_or_zero = np.append(side.counts, 0)
    counts = [counts_or_zero[side.vocabulary.rows(tokens)].min() for _, tokens, _ in queries.values()]
    pairs = zip(dictionary.words, dictionary.translations, strict=True)
    distinct = sorted({unicodedata.normalize("NFC", "\t".join(pair)).lower() for pair in pairs})
    digest = hashlib.sha256("\n".join(distinct).encode()).hexdigest()[:8]
    signature = (
        f"data:{digest}|direction:{side.pipeline.lang}-{into.pipeline.lang}|retrieval:{retrieval or model.retrieval}"
        f"|scheme:{side.pipeline.scheme}-{into.pipeline.scheme}|candidates:{len(into)}|version:{__version__}"
    )
    return LexiconScore(np.array(hits), covered, np.array(counts), dropped, signature)


def _check_sides(model: BilingualVectors, dictionary: Dictionary) -> None:
    sides, columns = (model.source, model.target), (dictionary.words, dictionary.translations)
    causes = list(map(mismatch, sides, columns))
    if any(causes):
        is_swapped = not any(map(mismatch, sides, columns[::-1]))
    else:  # related languages share some frequent words
        is_swapped = all(
            known_share(side, own) < known_share(side, other) / 2
            for side, own, other in zip(sides, columns, columns[::-1], strict=True)
        )
    if is_swapped:
        raise MorphembError(
            f"{dictionary.name} looks swapped: this model needs {model.source.pipeline.lang} in the first column and "
            f"{model.target.pipeline.lang} in the second column, also with --reverse. "
            f"Give --columns {','.join(dictionary.columns[::-1])}."
        )
    for name, side, cause in zip(dictionary.columns, sides, causes, strict=True):
        if cause:
            raise MorphembError(
                f"Column {name} of {dictionary.name} {cause}.\nThe model needs {side.pipeline.lang} there. "
                "Use another dictionary, or choose other --columns."
            )
