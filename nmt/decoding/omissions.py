"""Finding the words that a translation left out, and translating them after all.

Text with no punctuation hides where its sentences end, and a model that is given two of them translates only one. Its
attention shows this, as it never rests on the other. Such a segment is cut at the edge of the skipped words, and the
two parts replace it if their translations are clearly longer together than its own.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from nmt.data.sentences import STOPS
from nmt.data.splitting import CLAUSE_MARKS, is_attached
from nmt.data.vocabulary import WORD_START
from nmt.decoding.search import Hypothesis
from nmt.decoding.segments import Segment, stop_unit
from nmt.folder import ModelSpec

# Attention passes over single words even when it translates them.
_FEWEST_SKIPPED = 2
# Parts are translated a little more wordily than a whole, so they must exceed it by so many units and such a share.
_LEAST_GAIN, _LEAST_GAIN_SHARE = 2, 0.15
_MOST_ROUNDS = 8

Translated = tuple[Segment, list[Hypothesis]]
Searching = Callable[[list[Segment]], list[list[Hypothesis]]]


def search_whole(spec: ModelSpec, segments: list[Segment], search: Searching) -> list[list[Translated]]:
    """For each segment: itself, or its parts in order, with their translations."""
    # A part is known by its segment and the position at which it starts.
    found = {(index, 0): each for index, each in enumerate(zip(segments, search(segments), strict=True))}
    doubted = [key for key, (segment, _) in found.items() if _may_hide_sentences(spec, segment)]
    for _ in range(_MOST_ROUNDS):
        cuts = {key: cut for key in doubted if (cut := _cut(spec, found[key][0], found[key][1][0]))}
        if not cuts:
            break
        parts = [part for key, cut in cuts.items() for part in _parts(spec, found[key][0], cut)]
        translated, doubted = list(zip(parts, search(parts), strict=True)), []
        for ((index, start), cut), first, second in zip(cuts.items(), translated[::2], translated[1::2], strict=True):
            whole = _length(spec, found[index, start])
            if _length(spec, first) + _length(spec, second) - whole >= max(_LEAST_GAIN, _LEAST_GAIN_SHARE * whole):
                found[index, start], found[index, start + cut] = first, second
                doubted += [(index, start), (index, start + cut)]
    results: list[list[Translated]] = [[] for _ in segments]
    for key in sorted(found):
        results[key[0]].append(found[key])
    return results


def _may_hide_sentences(spec: ModelSpec, segment: Segment) -> bool:
    is_marked = any(token[0] in STOPS or token in CLAUSE_MARKS for token in segment.tokens[-2:])
    if segment.stop or segment.starts_mid_sentence or len(segment.units) > spec.line_shape.long:
        return True
    return not is_marked and len(segment.units) > spec.line_shape.mean


def _length(spec: ModelSpec, translated: Translated) -> int:
    """Without a last stop, which each part would get."""
    units, target = translated[1][0].units, spec.target.vocabulary
    return len(units) - (target.spelling(units[-1]).lstrip(WORD_START)[:1] in tuple(STOPS))


def _cut(spec: ModelSpec, segment: Segment, best: Hypothesis) -> int | None:
    """The place between two words that is nearest to the inner edge of the longest run with no attention."""
    tokens, size = segment.tokens, len(segment.units)
    is_clitic = spec.source.pipeline.language.is_clitic
    places = [
        place
        for place in range(1, size)
        if (not spec.source.bpe or segment.units[place].startswith(WORD_START))
        and not is_attached(tokens[place - 1], tokens[place], is_clitic)
        and not (segment.carried and segment.carried[place] and segment.carried[place] is segment.carried[place - 1])
    ]
    attended = sorted({-1, size, *best.attended})
    start, stop = max(((first + 1, second) for first, second in pairwise(attended)), key=lambda run: run[1] - run[0])
    if not places or _words(places, start, stop) < _FEWEST_SKIPPED:
        return None
    edge = min(start, stop, key=lambda edge: abs(2 * edge - size)) if stop - start < size else size / 2
    return min(places, key=lambda place: abs(place - edge))


def _words(places: Sequence[int], start: int, stop: int) -> int:
    return sum(start <= place < stop for place in (0, *places))


def _parts(spec: ModelSpec, segment: Segment, cut: int) -> tuple[Segment, Segment]:
    units, tokens, carried, stop = segment.units, segment.tokens, segment.carried, stop_unit(spec)
    first = Segment(units[:cut], tokens[:cut], segment.starts_mid_sentence, True, carried=carried[:cut])
    last = segment._replace(units=units[cut:], tokens=tokens[cut:], starts_mid_sentence=True, carried=carried[cut:])
    return first.closed(stop), last.closed(stop)
