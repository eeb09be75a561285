"""The user's terms: finding them in the source, in any of their forms, and writing their translations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby, repeat
from typing import NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.languages.language import Language
from morphemb.metrics.dictionary import read_dictionary
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import in_script
from morphemb.text.pipeline import Pipeline
from morphemb.text.tokens import Token
from nmt.data.literals import Literal, take_literals
from nmt.decoding.carried import Carried
from nmt.decoding.segments import SourceWord
from nmt.folder import ModelSpec

_CACHED_WORDS = 50_000
_LONGEST_PREFIX, _ALTERNATIVES = 4, 3


class _Form(NamedTuple):
    """A word of the source or of a term. `place` counts all the sentence's tokens, though clitics have no form."""

    word: str
    lemma: str
    typed: str
    is_plural: bool
    is_known: bool
    place: int
    other_lemmas: tuple[str, ...] = ()


class _Entry(NamedTuple):
    forms: list[_Form]
    translations: list[str]


class _TargetWords:
    """What the target language's analyser says of the model's words."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.language, self._pipeline = pipeline.language, pipeline
        self.tokens, self.forms = lru_cache(_CACHED_WORDS)(pipeline.tokens), lru_cache(_CACHED_WORDS)(self._forms)
        self.is_stop_word = self.language.stop_word_test(self.language.stop_words, pipeline.keep_contractions)

    def _forms(self, word: str) -> set[str]:
        return set(map(self.language.fold, (word, *self._pipeline.lemmatize_words([word])))) if word else set()

    @cached_property
    def _segmenting(self) -> Pipeline | None:
        pipeline, scheme = self._pipeline, self.language.gold_scheme
        if scheme is None or pipeline.splits_clitics or not pipeline.can_segment:
            return None
        return replace(pipeline, scheme=scheme)

    def with_proclitics(self, term: str, replaced: str) -> str:
        """The term with what stood before the stem of the word that it replaces. Only a bare noun takes an article."""
        first, space, rest = term.partition(" ")
        if not (replaced and self._segmenting and self.language.is_word(first)):
            return term
        tokens, own = self._segmenting.analyze_lines([replaced, first])
        is_bare = not rest and own[0].pos in ("NOUN", "ADJ")
        clitics = [token for token in tokens[:-1] if self.language.is_clitic(token.word) and token.word[0].isalpha()]
        kept = [token.word for token in clitics if (is_bare or token.pos != "DET") and token.word != own[0].word]
        return "".join(self.language.join_clitics([*kept, first])) + space + rest


@dataclass(frozen=True)
class _Use:
    """A `Term`. It is `plural` where the source has the plural of a singular term."""

    translations: list[str]
    plural: bool
    target: _TargetWords

    def find(self, words: list[str]) -> tuple[slice, list[str]] | None:
        forms = list(map(self.target.forms, words))
        for translation in self.translations:
            tokens = self.target.tokens(translation)
            for start in range(len(words) - len(tokens) + 1) if tokens else ():
                if all(forms[place] & self.target.forms(token) for place, token in enumerate(tokens, start)):
                    span = slice(start, start + len(tokens))
                    return span, list(map(_in_case, words[span], tokens))
        return None

    def replaces(self, word: str) -> bool:
        return word[:1].isalnum() and not self.target.is_stop_word(word)

    def written(self, replaced: str) -> str:
        text = self.translations[0]
        return self.target.with_proclitics(self.target.language.plural(text) if self.plural else text, replaced)


def _in_case(word: str, token: str) -> str:
    return token if word.lower() == token.lower() != token else word


class Glossary:
    """A table of terms and their translations, prepared for one translator. Threads may share one."""

    def __init__(self, table: TableArgument, spec: ModelSpec, encoding: Encoding = None) -> None:
        source, target = spec.source.pipeline, spec.target.pipeline
        self.spec, self._pipeline, self._language, self._target = spec, source, source.language, _TargetWords(target)
        rows = _read_terms(table, source.language, target.language, encoding)
        # A hyphenated word with a number may be read whole, in parts or as a code, so a term is listed each way.
        taken = [
            (term, text, literals)
            for term in rows
            for text, literals in dict(
                take_literals(term, source, knows) for knows in (bool, str.isalpha, lambda _: False)
            ).items()
        ]
        self._entries: dict[str, list[_Entry]] = {}
        for (term, _, literals), tokens in zip(taken, source.analyze_lines([row[1] for row in taken]), strict=True):
            if forms := self._forms(tokens, literals):
                for key in {forms[0].word, forms[0].lemma}:
                    self._entries.setdefault(key, []).append(_Entry(forms, rows[term]))

    def _forms(self, tokens: Sequence[Token], literals: Sequence[Literal]) -> list[_Form]:
        forms, lower = [], self._language.lowercase
        read = {str(index): literal.read for index, literal in enumerate(literals)}
        for place, token in enumerate(tokens):
            if text := read.get(token.word):
                forms.append(_Form(lower(text), lower(text), "", False, False, place))
            elif not self._language.is_clitic(token.word):
                word, lemma = lower(token.word), lower(token.lemma)
                is_plural = "Number=Plur" in token.features or "Number=Dual" in token.features
                others = tuple(lower(other.lemma) for other in token.alternatives)
                forms.append(
                    _Form(word, lemma, token.text, is_plural and token.pos != "VERB", token.analyzed, place, others)
                )
        return forms

    def _stems(self, form: _Form) -> Iterator[str]:
        """The analyser may misread the clitics of a word that it does not know."""
        yield from (form.word, form.lemma)
        for cut in () if form.is_known else range(1, _LONGEST_PREFIX + 1):
            if self._language.is_prefix(form.word[:cut]):
                yield form.word[cut:]

    def _matches(self, form: _Form, wanted: _Form, in_phrase: bool) -> bool:
        if len(wanted.typed) > 1 and wanted.typed.isupper() and not self._pipeline.lowercase:
            # WHO is not "who".
            return form.typed.removesuffix("s") == wanted.typed
        if wanted.word in self._stems(form):
            return True
        # A phrase's other words are evidence enough for a less likely analysis.
        is_related = wanted.lemma == form.lemma or (in_phrase and wanted.lemma in form.other_lemmas)
        # A term that looks plural may be a name, and its translation would be wrong for a singular anyway.
        return is_related and (form.is_plural or not wanted.is_plural)

    def _best(self, forms: Sequence[_Form], start: int) -> _Entry | None:
        """The longest term that starts here, and of those the nearest in number and then in spelling."""

        def fit(entry: _Entry) -> tuple[int, ...]:
            pairs = list(zip(forms[start : start + len(entry.forms)], entry.forms, strict=True))
            same = (sum(a.word == b.word for a, b in pairs), sum(a.is_plural == b.is_plural for a, b in pairs))
            return len(pairs), *same

        entries = chain.from_iterable(
            self._entries.get(key, ()) for key in (*self._stems(forms[start]), *forms[start].other_lemmas)
        )
        found = [
            entry
            for entry in entries
            if len(own := forms[start : start + len(entry.forms)]) == len(entry.forms)
            and all(map(self._matches, own, entry.forms, repeat(len(own) > 1)))
        ]
        return max(found, key=fit, default=None)

    def mark(
        self, texts: list[str], literals: Sequence[list[Literal]], sentences: list[list[SourceWord]]
    ) -> list[list[SourceWord]]:
        """The sentences, each with a word for each token of its text, with the words of each term made one."""
        analysed = zip(self._pipeline.analyze_lines(texts, _ALTERNATIVES), literals, strict=True)
        return list(map(self._marked, (self._forms(*each) for each in analysed), sentences))

    def _marked(self, forms: list[_Form], words: list[SourceWord]) -> list[SourceWord]:
        terms: dict[int, Carried] = {}
        start = 0
        while start < len(forms):
            entry = self._best(forms, start)
            own = forms[start : start + (len(entry.forms) if entry else 1)]
            if entry:
                use = _Use(entry.translations, own[0].is_plural and not entry.forms[0].is_plural, self._target)
                places = range(own[0].place, own[-1].place + 1)
                terms |= dict.fromkeys(places, Carried(entry.translations[0], required=True, term=use))
            start += len(own)
        marked = []
        for term, run in groupby(enumerate(words), lambda pair: terms.get(pair[0])):
            parts = [word for _, word in run]
            marked += [_joined(parts, term)] if term else parts
        return marked


def _joined(words: Iterable[SourceWord], term: Carried) -> SourceWord:
    tokens, units, _ = zip(*words, strict=True)
    return SourceWord(list(chain(*tokens)), list(chain(*units)), term)


def _read_terms(table: TableArgument, source: Language, target: Language, encoding: Encoding) -> dict[str, list[str]]:
    """Each term's translations, in the table's order."""
    found = read_dictionary(table, (source.code, target.code), encoding=encoding, first_two=True)
    terms, translations = found.words, found.translations
    if not in_script(terms, source) and in_script(translations, source):
        terms, translations = translations, terms
    rows: dict[str, list[str]] = {}
    for term, translation in zip(terms, translations, strict=True):
        rows.setdefault(term, []).append(" ".join(translation.split()))
    return rows
