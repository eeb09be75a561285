"""The segments that the network translates, and how a sentence is cut into them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from nmt.data.lemmas import WordLemmas, attach_lemmas, lemma_row, word_of
from nmt.data.sentences import STOPS, split_sentences
from nmt.data.splitting import CLAUSE_MARKS, LineShape, split_long
from nmt.data.vocabulary import WORD_START
from nmt.decoding.carried import Carried
from nmt.folder import ModelSpec
from nmt.settings import MAX_SENTENCE_TOKENS, Search


class SourceWord(NamedTuple):
    """A token, or the tokens of a literal or a term, which no cut may part. It has a unit for each, before any BPE."""

    tokens: list[str]
    units: list[str]
    carried: Carried | None


class Segment(NamedTuple):
    """A sentence, a few, or a piece of a long one: its units, and the token that each came from.

    `stop` is a unit that the model reads after them, though the line does not have it. `carried` says what
    each unit may be copied as. It is empty if UNKNOWN is to stay <unk>.
    """

    units: list[str]
    tokens: list[str]
    starts_mid_sentence: bool = False
    ends_mid_sentence: bool = False
    stop: tuple[str, ...] = ()
    carried: Sequence[Carried | None] = ()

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


def search_shape(spec: ModelSpec, search: Search) -> LineShape:
    shape, most = spec.line_shape, search.split_at or spec.settings.max_length
    if search.split_at or search.whole_lines:
        return replace(shape, mean=most, long=most, longest=most)
    return replace(shape, long=min(most, shape.long), longest=min(most, shape.longest))


def segment_words(spec: ModelSpec, words: list[SourceWord], shape: LineShape, is_plain: bool) -> Iterator[Segment]:
    bpe, tokens = spec.source.bpe, [word.tokens[0] for word in words]
    # For each word: its units, each with its token and with what it carries.
    rows = [
        [
            (piece, token, word.carried)
            for token, unit in zip(word.tokens, word.units, strict=True)
            for piece in (bpe.pieces(unit[:MAX_SENTENCE_TOKENS]) if bpe else [unit])
        ]
        for word in words
    ]

    def is_mid_sentence(cut: int) -> bool:
        if cut in (0, len(tokens)) or tokens[cut - 1][0] in STOPS:
            return False
        return tokens[cut - 1] in CLAUSE_MARKS or tokens[cut] not in shape.openers

    parts = split_long(tokens, list(map(len, rows)), shape, spec.source.pipeline.language.is_clitic)
    for part in parts:
        units, origins, carried = map(list, zip(*chain(*rows[part]), strict=True))
        cuts = is_mid_sentence(part.start), is_mid_sentence(part.stop)
        segment = Segment(units, origins, *cuts, carried=() if is_plain else carried)
        yield segment.closed(stop_unit(spec)) if len(parts) > 1 else segment


def stop_unit(spec: ModelSpec) -> tuple[str, ...]:
    """The source's full stop, if the model knows it."""
    stop = spec.source.units([["."]])[0][-1]
    return (stop,) * (stop in spec.source.vocabulary)
