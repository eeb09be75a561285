"""Where each token lies in the string that it came from, although cleaning and segmenting have changed its letters."""

import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise
from os.path import commonprefix

from morphemb.languages.language import Language
from morphemb.text.normalization import clean

Span = tuple[int, int]
# Matching takes quadratic time, so longer strings are matched a window at a time.
_WINDOW = 200


@lru_cache(maxsize=10_000)
def _skeleton(char: str, language: Language) -> str:
    """What is left of a character in every way of writing it: usually one letter, and nothing of a mark."""
    plain = unicodedata.normalize("NFKD", language.fold(language.standardize(clean([char]))))
    return "".join(part for part in plain if not (unicodedata.combining(part) or part.isspace()))


def _found_in_turn(text: str, tokens: Sequence[str]) -> list[Span] | None:
    """The spans, if the text is just the tokens."""
    bounds = [0, *accumulate(map(len, tokens))]
    return list(pairwise(bounds)) if "".join(tokens) == text else None


def _places(written: str, made: str) -> list[int]:
    """For each position in `made`, and for its end, the position in `written` that matches it."""
    places: list[int] = []
    done = 0
    while len(places) < len(made):
        first, second = written[done : done + _WINDOW], made[len(places) : len(places) + _WINDOW]
        if same := len(commonprefix([first, second])):  # noqa: RUF071 (these are no paths)
            places += range(done, done + same)
            done += same
            continue
        _, _, skipped, _, added = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()[0]
        places += (done + min(step, skipped) for step in range(added))
        done += skipped
    return [*places, len(written)]


def token_spans(text: str, tokens: Sequence[str], language: Language) -> list[Span]:
    """Marks go with the letter before them. Tokens made of one character, as of a ligature, all have its span."""
    if not tokens:
        return []
    if spans := _found_in_turn(text, tokens):
        return spans
    if len(tokens) == 1:
        return [_visible(text, 0, len(text))]
    skeletons = [_skeleton(char, language) for char in text]
    owners = [*(place for place, skeleton in enumerate(skeletons) for _ in skeleton), len(text)]
    made = ["".join(_skeleton(char, language) for char in token) for token in tokens]
    places = _places("".join(skeletons), "".join(made))
    bounds = [0, *(places[size] for size in accumulate(map(len, made)))]
    spans = []
    for first, last in pairwise(bounds):
        start = owners[first] if spans else 0
        end = max(owners[last], owners[last - 1] + 1 if last > first else start)
        spans.append(_visible(text, start, end))
    return spans


def _visible(text: str, start: int, end: int) -> Span:
    """The span without direction marks and the like at its edges."""
    while start < end and not text[start].isalnum() and not clean([text[start]]):
        start += 1
    while start < end and not text[end - 1].isalnum() and not clean([text[end - 1]]):
        end -= 1
    return start, end
