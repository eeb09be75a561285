"""The accuracy of lemmas, tags and clitics on gold text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.languages.language import GIVEN, UNSEGMENTED, Language
from morphemb.languages.registry import get_language
from morphemb.metrics.lemma_gold import GoldWord, check_scripts, read_gold
from morphemb.metrics.table_arguments import TableArgument
from morphemb.runtime.errors import MorphembError
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline, Token

# In percent. Analysers know over 85% of the tokens of their language or its dialects, and under 20% of another's.
_LOWEST_COVERAGE = 30
_SWAP_SAMPLE = 300


class Prediction(NamedTuple):
    lemma: str
    segments: str  # joined by +
    analyzed: bool
    pos: str = ""
    features: str = ""


@dataclass(frozen=True)
class LemmaScore:
    """Accuracies and coverage are in percent. One is None if the gold data or the analyser has nothing to compare.

    `tokenization` is the F1 of the tokens' places, for raw text.
    """

    accuracy: float
    tokens: int
    coverage: float
    segmentation: float | None
    errors: Counter[tuple[str, str, str]]  # word, gold lemma, predicted lemma
    signature: str = ""
    pos: float | None = None
    features: float | None = None
    tokenization: float | None = None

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
        pos=_tag_accuracy([(language.universal_pos(word.tag.pos), found.pos) for word, found in pairs if word.tag.pos]),
        features=_tag_accuracy([(_ordered(word.tag.features), _ordered(found.features)) for word, found in pairs]),
    )


def _ordered(features: str) -> str:
    return "|".join(sorted(features.split("|")))


def _tag_accuracy(pairs: Sequence[tuple[str, str]]) -> float | None:
    """None unless the gold data and the analyser use the same tags, at least in part."""
    gold, found = ({pair[side] for pair in pairs} - {"", "X", "NUM", "PUNCT", "SYM"} for side in (0, 1))
    return 100 * sum(first == second for first, second in pairs) / len(pairs) if gold & found else None


def _by_word(tokens: Sequence[str]) -> list[str]:
    return " ".join(tokens).replace("+ ", "+").replace(" +", "+").split()


def _prediction(token: Token, segments: str = "") -> Prediction:
    return Prediction(token.lemma, segments, token.analyzed, token.pos, token.features)


def predict_from_text(pipeline: Pipeline, sentences: Sequence[Sequence[GoldWord]]) -> tuple[list[Prediction], float]:
    """One prediction for each word, which is empty unless a token has just its place; and the F1 of the places."""
    lines = ["".join(word.word + " " * word.space_after for word in sentence) for sentence in sentences]
    analyses = replace(pipeline, pretokenized=False, scheme=UNSEGMENTED, stop_words=None).analyze_lines(lines)
    found: list[Token | None] = []
    for sentence, tokens in zip(sentences, analyses, strict=True):
        by_place = {(token.start, token.end): token for token in tokens}
        starts = accumulate((len(word.word) + word.space_after for word in sentence), initial=0)
        found += (by_place.get((start, start + len(word.word))) for word, start in zip(sentence, starts, strict=False))
    matched = sum(token is not None for token in found)
    predictions = [_prediction(token) if token else Prediction("", "", False) for token in found]
    return predictions, 200 * matched / (len(found) + sum(map(len, analyses)))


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
    found = map(_prediction, tokens, segments)
    return [next(found) if word in usable else Prediction(word, "", False) for word in chain.from_iterable(sentences)]


def evaluate_lemmas(
    gold: TableArgument,
    pipeline: Pipeline | None = None,
    *,
    columns: Columns | None = None,
    pos_column: str | int | None = None,
    raw: bool = False,
    encoding: Encoding = None,
) -> LemmaScore:
    """Score a Pipeline's analyser on CoNLL-U, a table or DataFrame of `word` and `lemma`, or (word, lemma) pairs.

    With `raw`, it starts from each sentence's text, and a word that is tokenised wrongly is wrong in every way.
    """
    pipeline = (pipeline or Pipeline()).with_lemmas()
    if pipeline.analyzer == GIVEN:
        raise MorphembError("These lemmas came with their text, so there is no analyser to score.")
    # A trained analyser knows words as they are written, with their clitics.
    as_written = raw or pipeline.trained is not None
    sentences = read_gold(gold, columns, encoding, pos_column=pos_column, as_written=as_written)
    check_scripts(sentences, pipeline.language)
    words, lang, tokenization = list(chain.from_iterable(sentences)), pipeline.lang, None
    if raw:
        predictions, tokenization = predict_from_text(pipeline, sentences)
    else:
        segment = pipeline.can_segment and any(word.segments for word in words)
        predictions = predict(pipeline, [[word.word for word in sentence] for sentence in sentences], segment)
    score = score_lemmas(words, predictions, lang)
    if score.coverage < _LOWEST_COVERAGE and not pipeline.trained:
        raise MorphembError(
            f"The analyser for {lang} knows only {score.coverage:.0f}% of the gold words. "
            "If they are in another language, give their --lang."
        )
    _check_columns(pipeline, score)
    flags = {"learnt": pipeline.evidence, "context": pipeline.processor.context_model, "raw": raw}
    parts = [f"lang:{lang}", f"analyzer:{pipeline.analyzer}", f"data:{pipeline.fingerprint[:8]}"]
    parts += (f"{name}:{'yes' if value else 'no'}" for name, value in flags.items())
    return replace(score, signature="|".join(parts), tokenization=tokenization)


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
