"""Lemma and clitic accuracy on gold text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.languages.language import GIVEN, UNSEGMENTED, Language
from morphemb.languages.registry import get_language
from morphemb.metrics.lemma_gold import GoldWord, read_gold
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline

# In percent. Analysers know over 85% of the tokens of their language or its dialects, and under 20% of another's.
_LOWEST_COVERAGE = 30
_SWAP_SAMPLE = 300


class Prediction(NamedTuple):
    lemma: str
    segments: str  # joined by +
    analyzed: bool


@dataclass(frozen=True)
class LemmaScore:
    """Accuracies and coverage are in percent. `segmentation` is None if the gold or the analyser has none."""

    accuracy: float
    tokens: int
    coverage: float
    segmentation: float | None
    errors: Counter[tuple[str, str, str]]  # word, gold lemma, predicted lemma
    signature: str = ""

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "errors"}


def _standard(text: str, language: Language) -> str:
    return language.standardize(clean([text]))


def _comparable(text: str, language: Language) -> str:
    return language.fold(_standard(text, language))


def score_lemmas(gold: Iterable[GoldWord], predictions: Iterable[Prediction], lang: str) -> LemmaScore:
    """Only the language's words are scored, and without the differences that `Language.fold` removes."""
    language = get_language(lang)
    comparable = cache(lambda text: _comparable(text, language))
    pairs = [
        (word, found)
        for word, found in zip(gold, predictions, strict=True)
        if word.lemma and language.is_word(_standard(word.word, language))
    ]
    if not pairs:
        raise MorphembError(f"The gold data has no word of --lang {lang} with a lemma. Is it in another language?")
    errors = Counter(
        (word.word, word.lemma, found.lemma)
        for word, found in pairs
        if comparable(word.lemma) != comparable(found.lemma)
    )
    segmented = [
        language.gold_clitics(comparable(word.segments)) == language.gold_clitics(comparable(found.segments))
        for word, found in pairs
        if word.segments and found.segments
    ]
    return LemmaScore(
        accuracy=100 - 100 * errors.total() / len(pairs),
        tokens=len(pairs),
        coverage=100 * sum(found.analyzed for _, found in pairs) / len(pairs),
        segmentation=100 * sum(segmented) / len(segmented) if segmented else None,
        errors=errors,
    )


def _by_word(tokens: Sequence[str]) -> list[str]:
    return " ".join(tokens).replace("+ ", "+").replace(" +", "+").split()


def predict(pipeline: Pipeline, sentences: Sequence[Sequence[str]], segment: bool) -> list[Prediction]:
    """One prediction for each word, whatever the Pipeline's own tokenisation, scheme and stop words."""
    whole = replace(pipeline, pretokenized=True, scheme=UNSEGMENTED, stop_words=None)
    plain = Pipeline(pipeline.lang, "none" if pipeline.normalize == "none" else "full", pretokenized=True)
    # A word that would not stay one token is left out of the sentence, and is its own lemma.
    distinct = list(set(chain.from_iterable(sentences)))
    usable = {
        w
        for w, tokens in zip(distinct, plain.tokenize_lines(distinct), strict=True)
        if len(tokens) == 1 and "+" not in w
    }
    lines = [" ".join(filter(usable.__contains__, sentence)) for sentence in sentences]
    tokens = list(chain.from_iterable(whole.analyze_lines(lines)))
    segments = [""] * len(tokens)
    if segment and (scheme := pipeline.language.gold_scheme):
        segments = list(chain.from_iterable(map(_by_word, replace(whole, scheme=scheme).tokenize_lines(lines))))
    found = (Prediction(token.lemma, pieces, token.analyzed) for token, pieces in zip(tokens, segments, strict=True))
    return [next(found) if word in usable else Prediction(word, "", False) for word in chain.from_iterable(sentences)]


def evaluate_lemmas(
    gold: TableArgument, pipeline: Pipeline | None = None, *, columns: Columns | None = None, encoding: Encoding = None
) -> LemmaScore:
    """Score a Pipeline's analyser on CoNLL-U, a table or DataFrame of `word` and `lemma`, or (word, lemma) pairs."""
    pipeline = (pipeline or Pipeline()).with_lemmas()
    if pipeline.analyzer == GIVEN:
        raise MorphembError("These lemmas came with their text, so there is no analyser to score.")
    sentences = read_gold(gold, columns, encoding)
    words, lang = list(chain.from_iterable(sentences)), pipeline.lang
    if not in_script([word.word for word in words], pipeline.language):
        raise MorphembError(
            f"The gold words are in another language than {lang}. Give their --lang, or other --columns."
        )
    if not in_script([word.lemma for word in words], pipeline.language):
        raise MorphembError(
            "The gold lemmas are in another script than their words, as tags or transliterations would be. "
            "Choose other --columns, or convert them."
        )
    segment = pipeline.can_segment and any(word.segments for word in words)
    predictions = predict(pipeline, [[word.word for word in sentence] for sentence in sentences], segment)
    score = score_lemmas(words, predictions, lang)
    if score.coverage < _LOWEST_COVERAGE:
        raise MorphembError(
            f"The analyser for {lang} knows only {score.coverage:.0f}% of the gold words. "
            "If they are in another language, give their --lang."
        )
    _check_columns(pipeline, score)
    learnt = "yes" if pipeline.evidence else "no"
    return replace(
        score, signature=f"lang:{lang}|analyzer:{pipeline.analyzer}|data:{pipeline.fingerprint[:8]}|learnt:{learnt}"
    )


def _check_columns(pipeline: Pipeline, score: LemmaScore) -> None:
    """Refuse gold data in which, where the analyser is wrong, the word is mostly the lemma of the "lemma"."""
    wrong = list(score.errors)[:_SWAP_SAMPLE]
    language = pipeline.language
    backwards = predict(pipeline, [[lemma] for _, lemma, _ in wrong], segment=False) if score.accuracy < 80 else []
    swapped = sum(
        _comparable(found.lemma, language) == _comparable(word, language)
        for (word, _, _), found in zip(wrong, backwards, strict=False)
    )
    if swapped > max(1, len(wrong) / 2):
        raise MorphembError(
            "The columns look swapped: the gold words are the lemmas of the gold lemmas. "
            "Name the words' column first, as in --columns 2,1."
        )
    if score.accuracy < 5 and score.tokens >= 20:
        raise MorphembError(
            f"Only {score.accuracy:.0f}% of the gold lemmas match, so their column seems to hold something else, "
            f"such as {wrong[0][1][:30]!r}. Choose other --columns."
        )
