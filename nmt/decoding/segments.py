"""From raw lines to the segments that the network translates, and from its units back to those of a line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from nmt.data.lemmas import WordLemmas, attach_lemmas, word_of
from nmt.data.sentences import STOPS, split_sentences
from nmt.data.splitting import CLAUSE_MARKS, LineShape, split_long
from nmt.data.vocabulary import UNKNOWN, WORD_START
from nmt.decoding.search import Hypothesis
from nmt.folder import ModelSpec
from nmt.models.embeddings.composed import lemma_row
from nmt.settings import MAX_SENTENCE_TOKENS, Search


class Segment(NamedTuple):
    """A sentence, a few, or a piece of a long one: its units, and the token that each came from.

    `stop` is a unit that the model reads after them, though the line does not have it.
    """

    units: list[str]
    tokens: list[str]
    starts_mid_sentence: bool = False
    ends_mid_sentence: bool = False
    stop: tuple[str, ...] = ()
    carried: Sequence[object] = ()

    def closed(self, stop: tuple[str, ...]) -> "Segment":
        """Ending as the training text's sentences do. After a comma or a word, the model would make up more."""
        if not stop or any(token[0] in STOPS for token in self.tokens[-2:]):
            return self
        if self.tokens[-1] in CLAUSE_MARKS:
            return self._replace(units=[*self.units[:-1], *stop]) if self.ends_mid_sentence else self
        return self._replace(stop=stop)

    def shown_units(self) -> list[str]:
        """The units as the line has them."""
        units = [word_of(unit).removeprefix(WORD_START) for unit in self.units]
        return [*units[:-1], self.tokens[-1]] if self.tokens[-1] in CLAUSE_MARKS else units


def with_lemmas(spec: ModelSpec, lines: Sequence[str], sentences: list[list[str]]) -> list[list[str]]:
    """The lines' tokens, each with its lemma if the source embedding reads lemmas."""
    settings, pipeline = spec.settings, spec.source.pipeline
    if not pipeline.has_lemmas or not (settings.source_units == "composed" or settings.compose_unseen):
        return sentences
    return attach_lemmas(lines, sentences, _trained_lemmas(spec, sentences), pipeline)


def _trained_lemmas(spec: ModelSpec, sentences: list[list[str]]) -> WordLemmas:
    if spec.source.lemmas is not None:
        return spec.source.lemmas
    # Format 1 has no table. Its words were analysed alone, so a word can be one of them only if that gives a row.
    rows = spec.source.vocabulary
    alone = spec.source.pipeline.analyze_words(list(dict.fromkeys(chain.from_iterable(sentences))))
    return {token.word: (token.lemma,) for token in alone if token.word in rows or lemma_row(token.lemma) in rows}


def sentences_of(spec: ModelSpec, line: str) -> list[str]:
    language = spec.source.pipeline.language
    return split_sentences(line, language.code, language.abbreviations)


def segment_lines(spec: ModelSpec, lines: list[list[str]], search: Search) -> list[list[Segment]]:
    """The segments of each line, which is given as the runs of sentences that go together."""
    texts = list(chain.from_iterable(lines))
    sentences = spec.source.pipeline.tokenize_lines(texts)
    shape = search_shape(spec, search)
    each = zip(sentences, with_lemmas(spec, texts, sentences), strict=True)
    segments = (segment_tokens(spec, tokens, units, shape) for tokens, units in each)
    return [list(chain.from_iterable(islice(segments, len(line)))) for line in lines]


def search_shape(spec: ModelSpec, search: Search) -> LineShape:
    shape, most = spec.line_shape, search.split_at or spec.settings.max_length
    if search.split_at or search.whole_lines:
        return replace(shape, mean=most, long=most, longest=most)
    return replace(shape, long=min(most, shape.long), longest=min(most, shape.longest))


def segment_tokens(spec: ModelSpec, tokens: list[str], units: list[str], shape: LineShape) -> Iterator[Segment]:
    """`units` has one item for each token, before any BPE."""
    bpe, pipeline = spec.source.bpe, spec.source.pipeline
    if bpe is None and len(tokens) <= shape.long:
        yield from [Segment(units, tokens)] if tokens else []
        return
    pieces = [bpe.pieces(unit[:MAX_SENTENCE_TOKENS]) if bpe else [unit] for unit in units]

    def is_mid_sentence(cut: int) -> bool:
        if cut in (0, len(tokens)) or tokens[cut - 1][0] in STOPS:
            return False
        return tokens[cut - 1] in CLAUSE_MARKS or tokens[cut] not in shape.openers

    parts = split_long(tokens, list(map(len, pieces)), shape, pipeline.language.is_clitic)
    for part in parts:
        origins = [token for token, own in zip(tokens[part], pieces[part], strict=True) for _ in own]
        segment = Segment(list(chain(*pieces[part])), origins, is_mid_sentence(part.start), is_mid_sentence(part.stop))
        yield segment.closed(stop_unit(spec)) if len(parts) > 1 else segment


def stop_unit(spec: ModelSpec) -> tuple[str, ...]:
    """The source's full stop, if the model knows it."""
    stop = spec.source.units([["."]])[0][-1]
    return (stop,) * (stop in spec.source.vocabulary)


def written_units(spec: ModelSpec, segment: Segment, hypothesis: Hypothesis, keep_unknown: bool) -> list[str]:
    """The hypothesis spelt out, with a source word for each UNKNOWN."""
    target, copier = spec.target, spec.copier
    start = WORD_START if target.bpe else ""
    units: list[str] = []
    copied: set[int] = set()
    for unit, position in zip(hypothesis.units, hypothesis.attended, strict=True):
        position = min(position, len(segment.tokens) - 1)
        if unit != UNKNOWN:
            units.append(target.vocabulary.spelling(unit))
        elif copier:
            position = copier.choose(segment.tokens, position, copied)
            copied.add(position)
            units.append(start + copier.spell(segment.tokens[position]))
        else:
            units.append(start + ("<unk>" if keep_unknown else segment.tokens[position]))

    # The model writes each segment as a whole sentence, with a capital and a stop.
    if segment.starts_mid_sentence and (len(units) == 1 or units[1].startswith(start)):
        capital, small = target.vocabulary.numbers([units[0], units[0].lower()])
        # Units are numbered by frequency, so this leaves names alone.
        if small != UNKNOWN and small < 4 * capital:
            units[0] = units[0].lower()
    if (segment.ends_mid_sentence or segment.stop) and len(units) > 1 and units[-1] == f"{start}.":
        marks = [start + mark for mark in (segment.tokens[-1], ",", "،") if segment.tokens[-1] in CLAUSE_MARKS]
        units[-1:] = [mark for mark in marks if mark in target.vocabulary][:1]
    return units
