"""Whether a test's words suit a model. n-grams give any string a vector, so coverage alone does not tell."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from morphemb.io.table_headers import script
from morphemb.languages.language import Language
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors

_FREQUENT_WORDS = 2000
_SAMPLE_WORDS = 300
# Of a list in the model's language, over 10% are among its frequent words, however small its text was; of a list in
# another language of the same script, under 1%.
_FREQUENT_SHARE = 0.03
_FEWEST_TO_JUDGE = 30


def word_sample(words: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(words))
    return distinct[:: len(distinct) // _SAMPLE_WORDS + 1]


def in_script(words: Sequence[str], language: Language) -> bool:
    share = language.script_share(word_sample(words))
    return share is None or share >= 0.5


def _tokens(vectors: Vectors, words: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct tokens of a sample of the words or phrases, and their rows, which are -1 for unseen ones."""
    tokens = list(dict.fromkeys(chain.from_iterable(vectors.tokens_of(word_sample(words)))))
    return tokens, vectors.vocabulary.rows(tokens)


def known_share(vectors: Vectors, words: Sequence[str]) -> float:
    rows = _tokens(vectors, words)[1]
    return np.count_nonzero(rows >= 0) / max(1, len(rows))


def mismatch(vectors: Vectors, words: Sequence[str]) -> str | None:
    """Why these are not words of the model's language, if they are not."""
    sample = word_sample(words)
    typed = vectors.vocabulary.rows(sample)
    if np.count_nonzero((typed >= 0) & (typed < _FREQUENT_WORDS)) > 2 * _FREQUENT_SHARE * len(sample):
        return None
    example = f"such as {sample[len(sample) // 2][:30]!r}"
    numbered = [word for word in sample if " " not in word and any(map(str.isdigit, word))]
    if len(numbered) > 0.8 * len(sample) and (vectors.vocabulary.rows(numbered) < 0).all():
        return f"holds identifiers, {example}, and not words"

    # The vocabulary tells the script, since imported vectors may have been given no language.
    frequent = vectors.vocabulary.words_at(list(range(min(len(vectors), _FREQUENT_WORDS))), False)
    scripts = Counter(filter(None, map(script, frequent)))
    foreign = Counter(name for name in map(script, sample) if name and scripts[name] < 0.05 * scripts.total())
    if foreign.total() > len(sample) / 2:
        theirs, ours = (counts.most_common(1)[0][0].title() for counts in (foreign, scripts))
        return f"is in another language, {example}: its script is {theirs}, and the model's is {ours}"

    tokens, rows = _tokens(vectors, sample)
    seen = rows[rows >= 0]
    if (
        len(tokens) >= _FEWEST_TO_JUDGE
        and len(seen) < 0.3 * len(tokens)
        and (seen < _FREQUENT_WORDS).sum() < _FREQUENT_SHARE * len(tokens)
    ):
        # A list of rare words looks the same, but the language's analyser knows those.
        with suppress(MorphembError):  # the language has no analyser
            analyses = Pipeline(vectors.pipeline.lang).with_lemmas().analyze_words(tokens)
            if sum(token.analyzed for token in analyses) < 0.4 * len(tokens):
                return (
                    f"is in another language than the model's ({vectors.pipeline.lang}), {example}: "
                    f"the model has seen {len(seen) / len(tokens):.0%} of its words"
                )
    return None


def check_coverage(covered: np.ndarray, items: str, name: str) -> None:
    """With next to no vectors, a score would only measure which words are missing."""
    count, total = int(covered.sum()), len(covered)
    if count < max(min(2, total), min(10, total / 10), total / 100):
        raise MorphembError(
            f"The model has vectors for only {count:,} of the {total:,} {items} in {name}, too few for a score. "
            "Check their language and spelling, or train on more text."
        )
