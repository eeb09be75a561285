"""From a text's distinct strings to its entries, for each kind of input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from morphemb.errors import MorphembError
from morphemb.text.analyzed import FIELD_SEPARATOR, MADA_LATIN_MARK, TaggedWord, pack, split_word_lemma
from morphemb.text.buckwalter import from_buckwalter
from morphemb.text.formats import join_lines
from morphemb.text.pipeline import GIVEN, Expansion, Pipeline, Token
from morphemb.text.reading import split_lines


def expand_raw(
    pipeline: Pipeline, strings: Sequence[str], counts: np.ndarray, threads: int, *, learn: bool, buckwalter: bool
) -> Expansion:
    if buckwalter and strings:
        strings = from_buckwalter("\n".join(strings)).split("\n")
    return pipeline.expand(strings, counts, threads, learn=learn)


def pipeline_for_analyzed(pipeline: Pipeline, name: str) -> Pipeline:
    """Analysed text keeps its tokens and tags; its words are still normalised."""
    if pipeline.scheme != "D0" or pipeline.analyzer not in (None, GIVEN):
        raise MorphembError(f"{name} is already tokenised and analysed, so --scheme and --analyzer do not apply to it.")
    return replace(pipeline, pretokenized=True, analyzer=GIVEN)


def _arabic_word(word: str, buckwalter: bool) -> str:
    if word.startswith(MADA_LATIN_MARK):
        return word.removeprefix(MADA_LATIN_MARK) or word
    return from_buckwalter(word) if buckwalter else word


def expand_analyzed(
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


def analyze_in_context(pipeline: Pipeline, blocks: Iterable[str], name: str, *, buckwalter: bool) -> Iterator[str]:
    """Raw text as packed Tokens, analysed sentence by sentence."""
    for lines in split_lines(blocks, name):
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
