"""From raw lines to segments, with what each must carry over into its translation."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice

from morphemb.text.normalization import clean
from nmt.data.casing import Truecaser
from nmt.data.literals import Literal, take_literals
from nmt.data.vocabulary import WORD_START
from nmt.decoding.carried import Carried, Copies, latin_marks
from nmt.decoding.glossary import Glossary
from nmt.decoding.segments import Segment, SourceWord, search_shape, segment_words, sentences_of, with_lemmas
from nmt.folder import ModelSpec
from nmt.settings import Search

_CASED_SCRIPTS = frozenset({"LATIN", "CYRILLIC", "GREEK", "ARMENIAN"})
_MOST_LITERAL_TOKENS = 9


class Reader:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._pipeline, self._copies = spec, spec.source.pipeline, Copies(spec)

    @cached_property
    def _truecaser(self) -> Truecaser | None:
        pipeline, source = self._pipeline, self._spec.source
        if pipeline.lowercase or pipeline.pretokenized or not _CASED_SCRIPTS.issuperset(pipeline.language.scripts):
            return None
        has_words = self._spec.settings.source_units != "characters"
        # The table of lemmas has the rare words too.
        return Truecaser(
            [*source.vocabulary.units, *(source.lemmas or ())] if has_words else (), source.bpe is not None
        )

    def copied(self, line: str) -> str | None:
        """A line with no words, such as a page number or an address. The model would make up a sentence for it."""
        if self._pipeline.pretokenized or any(map(str.isalpha, self._take_literals(line)[0])):
            return None
        text = " ".join(self._pipeline.language.standardize(clean([line])).split())
        return latin_marks(text) if self._spec.romanizer else text

    def sentences(self, line: str, search: Search) -> list[str]:
        """The line's sentences, in the case that the model is used to."""
        caser = self._truecaser
        line, has_one_case = caser.line(line) if caser else (line, False)
        sentences = [line] if search.whole_lines else sentences_of(self._spec, line)
        return list(map(caser.opening, sentences)) if caser and has_one_case else sentences

    def segments(self, lines: list[list[str]], search: Search, glossary: Glossary | None) -> list[list[Segment]]:
        """The segments of each line, which is given as the runs of sentences that go together."""
        spec, pipeline, texts = self._spec, self._pipeline, list(chain.from_iterable(lines))
        is_plain = self._is_plain(search) and glossary is None
        taken = [(text, []) if is_plain else self._take_literals(text) for text in texts]
        texts, literals = [text for text, _ in taken], [found for _, found in taken]
        sentences = pipeline.tokenize_lines(texts)
        words = self._words(sentences, with_lemmas(spec, texts, sentences), literals)
        if glossary is not None:
            words = glossary.mark(texts, literals, words)
        shape = search_shape(spec, search)
        segments = (segment_words(spec, own, shape, is_plain) for own in words)
        return [list(chain.from_iterable(islice(segments, len(line)))) for line in lines]

    def token_segments(self, sentences: list[list[str]], search: Search) -> list[list[Segment]]:
        """For single sentences that are already tokenised."""
        shape, is_plain = search_shape(self._spec, search), self._is_plain(search)
        words = self._words(sentences, sentences, [[] for _ in sentences])
        return [list(segment_words(self._spec, own, shape, is_plain)) for own in words]

    def _is_plain(self, search: Search) -> bool:
        """As in the paper, nothing is carried over."""
        return search.keep_unknown and self._spec.copier is None

    def _take_literals(self, text: str) -> tuple[str, list[Literal]]:
        return take_literals(text, self._pipeline, self._knows)

    def _knows(self, text: str) -> bool:
        """As whole words, if the source is split by BPE."""
        source = self._spec.source
        start = WORD_START if source.bpe else ""
        return all(start + token in source.vocabulary for token in self._pipeline.tokens(text))

    def _in_known_case(self, literal: str) -> str:
        """So that the model reads 50TH as it does 50th."""
        small, capitals = literal.lower(), literal.upper()
        if self._truecaser is None or small == capitals:
            return literal
        return next(filter(self._knows, (literal, small, capitals)), small)

    def _words(
        self, sentences: list[list[str]], units: list[list[str]], literals: Sequence[list[Literal]]
    ) -> list[list[SourceWord]]:
        copies = self._copies.of(sentences)
        read = iter(self._pipeline.tokenize_lines([self._in_known_case(each.read) for each in chain(*literals)]))
        found = []
        for tokens, own_units, own_copies, own_literals in zip(sentences, units, copies, literals, strict=True):
            words = {str(index): self._literal(each, next(read)) for index, each in enumerate(own_literals)}
            found.append(
                [
                    words.get(token) or SourceWord([token], [unit], Carried(copy) if copy else None)
                    for token, unit, copy in zip(tokens, own_units, own_copies, strict=True)
                ]
            )
        return found

    def _literal(self, literal: Literal, tokens: list[str]) -> SourceWord:
        """The model reads a literal as its training text had it, if that had such marks. Otherwise it reads a part."""
        spec = self._spec
        marks = frozenset(token for token in tokens if not any(map(str.isalnum, token)))
        is_usual = marks and all(spec.source.units([[mark]])[0][-1] in spec.source.vocabulary for mark in marks)
        if not is_usual or len(tokens) > _MOST_LITERAL_TOKENS:
            tokens, marks = [next((token for token in tokens if token not in marks), literal.text)], frozenset()
        return SourceWord(tokens, tokens, Carried(literal.text, required=True, marks=marks))
