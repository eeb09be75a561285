"""From a hypothesis to the words of a translation, with all that is carried over from the source in its place.

The model writes UNKNOWN for a copy, and attention tells of what. A literal or a term that it did not copy replaces the
word that was written for it, or else is inserted where the words around it were translated.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, compress, product

from nmt.data.literals import western
from nmt.data.splitting import CLAUSE_MARKS
from nmt.data.vocabulary import UNKNOWN, WORD_START
from nmt.decoding.carried import Carried, in_latin
from nmt.decoding.search import Hypothesis
from nmt.decoding.segments import Segment
from nmt.folder import ModelSpec

# In source positions. Attention often peaks beside the word that is meant, which is then more likely a literal.
_HEAD_START, _NEAR = 1.5, 2
_DIGIT = re.compile(r"\d")
_OTHER_DECIMAL_MARK = str.maketrans(".,", ",.")


@dataclass(eq=False)
class Word:
    """`steps` are those of the decoder that wrote its `pieces`, and `position` is where it looked at the first.

    A copy has no pieces until it is `settled`, and a word that was inserted has no step.
    """

    pieces: list[str]
    position: int
    steps: list[int] = field(default_factory=list)
    settled: bool = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def settle(self, text: str) -> None:
        if text != self.text:
            self.pieces, self.steps = [text], self.steps[:1]
        self.settled = True


def written_words(spec: ModelSpec, segment: Segment, hypothesis: Hypothesis) -> list[Word]:
    words = _words(spec, hypothesis, len(segment.tokens))
    _fit_to_line(spec, segment, words)
    if not segment.carried:
        for word in words:
            word.settle(word.text or "<unk>")
        return words
    opening = words[0].text
    for word in words:
        if not word.text.isascii() and (latin := in_latin(spec, word.text)) != word.text:
            word.pieces, word.steps = [latin], word.steps[:1]
    if any(segment.carried):
        _Placement(spec, segment, words).run()
    kept = [word for word in words if word.text]
    if kept and not segment.starts_mid_sentence and kept[0].text != opening and _opens_with_capital(spec, opening):
        _capitalize(kept[0], segment)
    return kept


def _opens_with_capital(spec: ModelSpec, written: str) -> bool:
    """By the model's own first word or, if that was a copy, by its commonest words."""
    return any(
        word.lstrip(WORD_START)[:1].isupper() for word in ([written] if written else spec.target.vocabulary.units[:50])
    )


def _capitalize(word: Word, segment: Segment) -> None:
    """An address keeps its case, and so does a word such as iPhone."""
    is_literal = any(item and item.required and not item.term and item.text == word.text for item in segment.carried)
    if word.text.partition(" ")[0].islower() and not is_literal:
        word.pieces[0] = word.pieces[0][:1].upper() + word.pieces[0][1:]


def _words(spec: ModelSpec, hypothesis: Hypothesis, positions: int) -> list[Word]:
    words: list[Word] = []
    for step, (unit, position) in enumerate(zip(hypothesis.units, hypothesis.attended, strict=True)):
        piece = spec.target.vocabulary.spelling(unit)
        if not (piece and spec.target.bpe and piece[0] != WORD_START and words and words[-1].pieces):
            words.append(Word([], min(position, positions - 1)))
        words[-1].steps.append(step)
        if piece:
            words[-1].pieces.append(piece.removeprefix(WORD_START))
    return words


def _fit_to_line(spec: ModelSpec, segment: Segment, words: list[Word]) -> None:
    """The model writes each segment as a whole sentence, with a capital and a stop."""
    vocabulary, start, first = spec.target.vocabulary, WORD_START if spec.target.bpe else "", words[0]
    if segment.starts_mid_sentence and len(first.pieces) == 1:
        capital, small = vocabulary.numbers([start + first.text, start + first.text.lower()])
        # Units are numbered by frequency, so this leaves names alone.
        if small != UNKNOWN and small < 4 * capital:
            first.pieces = [first.text.lower()]
    if (segment.ends_mid_sentence or segment.stop) and len(words) > 1 and words[-1].pieces == ["."]:
        marks = [segment.tokens[-1], ",", "،"] if segment.tokens[-1] in CLAUSE_MARKS else []
        if known := [mark for mark in marks if start + mark in vocabulary]:
            words[-1].pieces = known[:1]
        else:
            words.pop()


def _has_literal(text: str, literal: str) -> bool:
    """As COVID-19 has 19. A target language may swap the decimal and the thousands mark."""
    return any(
        form in text and re.search(rf"(?<!\d)(?<!\d[.,:/]){re.escape(form)}(?![.,:/]?\d)", text)
        for form in (literal, literal.translate(_OTHER_DECIMAL_MARK) if literal[0].isdigit() else literal)
    )


class _Placement:
    """Changes `words` in place. A copy that nothing is found for stays empty."""

    def __init__(self, spec: ModelSpec, segment: Segment, words: list[Word]) -> None:
        self._language, self._segment, self._words = spec.target.pipeline.language, segment, words
        # The source positions of each thing that is not yet in the translation.
        self._waiting: dict[Carried, list[int]] = {}
        for position, item in enumerate(segment.carried):
            if item is not None:
                self._waiting.setdefault(item, []).append(position)

    def run(self) -> None:
        required = [item for item in self._waiting if item.required]
        for item in required:
            self._accept_written(item)
        self._fill_copies()
        for item in required:
            if item in self._waiting:
                self._force(item)
        for word in self._made_up_numbers():
            word.pieces = []

    def _accept_written(self, item: Carried) -> None:
        texts = ["" if word.settled else word.text for word in self._words]
        if item.term:
            if found := item.term.find(texts):
                for word, text in zip(self._words[found[0]], found[1], strict=True):
                    word.settle(text)
                del self._waiting[item]
            return
        nearest = sorted(compress(self._words, texts), key=lambda word: self._distance(word, item))
        spelt = (word for word in nearest if self._language.number_words.get(word.text.lower()) == item.text)
        if own := next((word for word in nearest if _has_literal(western(word.text), item.text)), None):
            self._put(item, own, own.text)
        elif (own := next(spelt, None)) and self._distance(own, item) <= _NEAR:
            self._put(item, own)

    def _distance(self, word: Word, item: Carried) -> int:
        positions = self._waiting[item]
        return max(0, positions[0] - word.position, word.position - positions[-1])

    def _made_up_numbers(self) -> Iterator[Word]:
        """Digits that the model spelt for a literal. Those that it spelt for a word, as 50 for "fifty", are right."""
        for word in self._words:
            near = self._segment.carried[max(0, word.position - 1) : word.position + 2]
            if not word.settled and _DIGIT.search(word.text) and any(c and _DIGIT.search(c.text) for c in near):
                yield word

    def _fill_copies(self) -> None:
        slots = [word for word in self._words if not word.pieces or _DIGIT.search(word.text)]
        pairs = [
            (self._distance(word, item) - _HEAD_START * item.required, word, item)
            for word, item in product(slots, self._waiting)
            if not word.pieces or _DIGIT.search(item.text)
        ]
        # The sort is stable, so of equal choices those in the same order are paired.
        for _, word, item in sorted(pairs, key=lambda pair: pair[0]):
            if not word.settled and item in self._waiting:
                self._put(item, word)

    def _put(self, item: Carried, word: Word, text: str = "") -> None:
        """Write the item in the word's place, and drop whatever else the model wrote of it."""
        word.settle(text or (item.term.written(word.text) if item.term else item.text))
        place = self._words.index(word)
        for others in (self._words[place + 1 :], self._words[:place][::-1]) if item.marks else ():
            after_mark = False
            for other in others:
                is_part = after_mark and (not other.pieces or other.text.isdigit()) and self._distance(other, item) <= 1
                after_mark = other.text in item.marks and self._distance(other, item) <= 1
                if other.settled or not (is_part or after_mark):
                    break
                other.settle("")
        del self._waiting[item]

    def _force(self, item: Carried) -> None:
        own = [word for word in self._words if not word.settled and not self._distance(word, item)]
        if item.term:
            own = [word for word in own if item.term.replaces(word.text)]
            for word in own[1:]:
                word.settle("")
        else:
            own = [word for word in own if word.text.isalpha() and word.text.lower() not in self._language.stop_words]
        if not own:
            own = [Word([], position := self._waiting[item][0])]
            self._words.insert(self._gap(position), own[0])
        self._put(item, own[0])

    def _gap(self, position: int) -> int:
        """The place with the fewest words on the wrong side of it, by their places in the source."""
        words, tokens = self._words, self._segment.tokens
        last = len(words)
        while last and position < len(tokens) - 1 and not any(map(str.isalnum, words[last - 1].text)):
            last -= 1
        wrong = [0, *accumulate(1 if word.position > position else -1 for word in words[:last])]
        # Never inside a word, as before the 't of don't.
        places = [place for place in range(last + 1) if place == len(words) or words[place].text[:1] != "'"]
        return min(places, key=wrong.__getitem__, default=last)
