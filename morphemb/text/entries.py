"""From a text's distinct strings to its entries, for each kind of input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from morphemb.io.analyzed import FIELD_SEPARATOR, MADA_LATIN_MARK, TaggedWord, pack, split_word_lemma
from morphemb.io.formats import join_lines, utf8_lines
from morphemb.io.sources import Source, TextFiles
from morphemb.runtime.errors import MorphembError
from morphemb.text.buckwalter import from_buckwalter
from morphemb.text.pipeline import GIVEN, Expansion, Pipeline, Token


def pipeline_for(text: TextFiles, pipeline: Pipeline | None, lemmas: bool | None) -> Pipeline:
    """The Pipeline that applies to the text. `lemmas` is True where they are needed, and None where welcome."""
    pipeline = pipeline or Pipeline()
    if text.analyzed:
        if pipeline.scheme != "D0" or pipeline.analyzer not in (None, GIVEN):
            raise MorphembError(
                f"The tokens and tags of {text.name} are given, so --scheme and --analyzer do not apply."
            )
        return replace(pipeline, pretokenized=True, analyzer=GIVEN)
    if lemmas and pipeline.analyzer == GIVEN:
        raise MorphembError(f"These settings are for text that comes with its lemmas, but {text.name} has none.")
    if lemmas is None:
        with suppress(MorphembError):  # the language has no analyser
            return pipeline.with_lemmas()
    return pipeline.with_lemmas() if lemmas else pipeline


def _arabic_word(word: str, buckwalter: bool) -> str:
    if word.startswith(MADA_LATIN_MARK):
        return word.removeprefix(MADA_LATIN_MARK) or word
    return from_buckwalter(word) if buckwalter else word


def _expand_analyzed(
    pipeline: Pipeline, strings: Sequence[str], counts: np.ndarray, threads: int, *, buckwalter: bool
) -> Expansion:
    """The strings are packed TaggedWords or word:lemma."""
    tagged = [
        TaggedWord(*string.split(FIELD_SEPARATOR)) if FIELD_SEPARATOR in string else split_word_lemma(string)
        for string in strings
    ]
    plain = pipeline.expand([_arabic_word(item.word, buckwalter) for item in tagged], counts, threads, learn=False)
    owners = [tagged[index] for index in np.repeat(np.arange(len(tagged)), np.diff(plain.offsets)).tolist()]
    words = [plain.words[index] for index in plain.entry_ids.tolist()]
    return Expansion(
        pipeline=pipeline,
        offsets=plain.offsets,
        entry_ids=np.arange(len(words), dtype=np.int32),
        words=words,
        lemmas=[owner.tag or word for owner, word in zip(owners, words, strict=True)],
        roots=[owner.root for owner in owners],
        analyzed=np.array([bool(owner.tag) for owner in owners], bool),
    )


def pack_token(token: Token) -> str:
    return pack((token.word, token.lemma, token.root, "+" if token.analyzed else ""))


def _analyze_in_context(pipeline: Pipeline, blocks: Iterable[bytes], name: str, *, buckwalter: bool) -> Iterator[bytes]:
    """Raw text as packed Tokens, analysed sentence by sentence."""
    for lines in utf8_lines(blocks, name):
        sentences = pipeline.analyze_lines(list(map(from_buckwalter, lines)) if buckwalter else lines)
        yield from join_lines(" ".join(map(pack_token, sentence)) for sentence in sentences)


def expand_packed(pipeline: Pipeline, strings: Sequence[str]) -> Expansion:
    """The strings are packed Tokens, which need no more work."""
    fields = FIELD_SEPARATOR.join(strings).split(FIELD_SEPARATOR) if strings else []
    return Expansion(
        pipeline=pipeline,
        offsets=np.arange(len(strings) + 1),
        entry_ids=np.arange(len(strings), dtype=np.int32),
        words=fields[0::4],
        lemmas=fields[1::4],
        roots=fields[2::4],
        analyzed=np.array(list(map(bool, fields[3::4])), bool),
    )


def text_sources(text: TextFiles, pipeline: Pipeline, advance: Callable[[int], None] | None = None) -> list[Source]:
    """The text as strings that `expand_strings` understands."""
    sources = text.sources(advance)
    if not pipeline.needs_context:
        return sources
    blocks = (block for source in sources for block in source.blocks)
    analyzed = _analyze_in_context(pipeline, blocks, text.name, buckwalter=text.options.from_buckwalter)
    return [Source(analyzed, any_thread=False)]


def expand_strings(
    text: TextFiles, pipeline: Pipeline, strings: Sequence[str], counts: np.ndarray, threads: int, *, learn: bool
) -> Expansion:
    if text.analyzed:
        return _expand_analyzed(pipeline, strings, counts, threads, buckwalter=text.options.from_buckwalter)
    if pipeline.needs_context:
        return expand_packed(pipeline, strings)
    if text.options.from_buckwalter:
        strings = list(map(from_buckwalter, strings))
    return pipeline.expand(strings, counts, threads, learn=learn)


def check_tags(text: TextFiles, expansion: Expansion) -> None:
    """A mistyped --tag would otherwise make every word its own lemma."""
    if text.tag and len(expansion.analyzed) and not expansion.analyzed.any():
        raise MorphembError(f"No word in {text.name} has a value for {text.tag!r}. Name another column with --tag.")
