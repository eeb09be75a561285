"""From a text's distinct strings to its entries, for each kind of input."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from morphemb.io.formats.mada import MADA_LATIN_MARK
from morphemb.io.formats.tagged import FIELD_SEPARATOR, TaggedWord, pack, split_word_lemma
from morphemb.io.lines import join_lines, split_lines
from morphemb.io.parallel import LEAST_SCRIPT_SHARE
from morphemb.io.sources import BlockStream, TextFiles
from morphemb.languages.language import GIVEN, UNSEGMENTED, Transliteration
from morphemb.languages.scripts import count_scripts
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Expansion, Pipeline, Token

_JUDGED_STRINGS = 1000


def pipeline_for(text: TextFiles, pipeline: Pipeline, lemmas: bool | None) -> Pipeline:
    """The Pipeline that applies to the text. `lemmas` is True where they are needed, and None where welcome."""
    if text.analyzed:
        if pipeline.scheme != UNSEGMENTED or pipeline.analyzer not in (None, GIVEN):
            raise MorphembError(
                f"The tokens and tags of {text.name} are given, so --scheme and --analyzer do not apply."
            )
        return replace(pipeline, pretokenized=True, analyzer=GIVEN)
    if lemmas and pipeline.analyzer == GIVEN:
        raise MorphembError(f"These settings are for text that comes with its lemmas, but {text.name} has none.")
    return pipeline if lemmas is False else pipeline.with_lemmas(required=bool(lemmas))


def transliteration_of(pipeline: Pipeline, option: str) -> Transliteration:
    if (found := pipeline.language.transliteration) is None:
        raise MorphembError(f"{option} does not apply to the language {pipeline.lang}.")
    return found


def in_script(text: TextFiles, pipeline: Pipeline) -> Callable[[str], str]:
    """What turns the input into the language's own script."""
    return transliteration_of(pipeline, "--from-buckwalter").from_ascii if text.options.from_buckwalter else str


def _expand_analyzed(
    pipeline: Pipeline,
    strings: Sequence[str],
    expand: Callable[[Sequence[str]], Expansion],
    convert: Callable[[str], str],
) -> Expansion:
    """The strings are packed TaggedWords or word:lemma."""
    tagged = [
        TaggedWord(*string.split(FIELD_SEPARATOR)) if FIELD_SEPARATOR in string else split_word_lemma(string)
        for string in strings
    ]
    marked = (item.word.partition(MADA_LATIN_MARK) for item in tagged)
    plain = expand([convert(before + mark + latin) if before or not latin else latin for before, mark, latin in marked])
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
        spellings=plain.spellings,
    )


def pack_token(token: Token) -> str:
    return pack((token.word, token.lemma, token.root, "+" if token.analyzed else ""))


def _analyze_in_context(pipeline: Pipeline, batches: Iterable[list[str]]) -> Iterator[bytes]:
    """Raw text as packed Tokens, analysed sentence by sentence."""
    for lines in batches:
        sentences = pipeline.lemmatize_lines(lines)
        yield from join_lines(" ".join(map(pack_token, sentence)) for sentence in sentences)
        yield b""  # a pipe may be waiting for this batch's answer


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


def text_streams(
    text: TextFiles, pipeline: Pipeline, advance: Callable[[int], None], written: Counter[str] | None = None
) -> list[BlockStream]:
    """The text as strings that `expand_strings` understands. If those are not as written, `written` counts these."""
    streams, convert = text.streams(advance), in_script(text, pipeline)
    if not pipeline.needs_context:
        return streams

    def batches() -> Iterator[list[str]]:
        for given in split_lines((block for stream in streams for block in stream.blocks), text.name):
            lines = list(map(convert, given))
            if written is not None:
                written.update(" ".join(lines).split())
            yield lines

    return [BlockStream(_analyze_in_context(pipeline, batches()), any_thread=False)]


def written_spellings(pipeline: Pipeline, written: Counter[str], threads: int) -> dict[str, str]:
    """The spellings of a text that was analysed in context, for the words that no scheme has split."""
    plain = replace(pipeline, analyzer=None, scheme=UNSEGMENTED, normalize=pipeline.normalize.replace("enr", "none"))
    counts = np.fromiter(written.values(), np.int64)
    return plain.expand(list(written), counts, threads, learn=False, spellings=True).spellings


def expand_strings(
    text: TextFiles,
    pipeline: Pipeline,
    strings: Sequence[str],
    counts: np.ndarray,
    threads: int,
    *,
    learn: bool,
    spellings: bool = False,
) -> Expansion:
    if pipeline.needs_context:
        return expand_packed(pipeline, strings)
    convert = in_script(text, pipeline)
    expand = partial(pipeline.expand, counts=counts, threads=threads, spellings=spellings)
    if text.analyzed:
        return _expand_analyzed(pipeline, strings, partial(expand, learn=False), convert)
    return expand(list(map(convert, strings)) if text.options.from_buckwalter else strings, learn=learn)


def _commonest_letters(strings: Sequence[str], counts: np.ndarray) -> Counter[str]:
    """How many letters of each script the commonest strings put in the text."""
    letters: Counter[str] = Counter()
    commonest = np.argpartition(counts, max(0, len(counts) - _JUDGED_STRINGS))[-_JUDGED_STRINGS:]
    for count in np.unique(counts[commonest]).tolist():
        alike = (strings[index][:30].partition(FIELD_SEPARATOR)[0] for index in commonest[counts[commonest] == count])
        letters.update({script: count * found for script, found in count_scripts(alike).items()})
    return letters


def check_language(text: TextFiles, pipeline: Pipeline, strings: Sequence[str], counts: np.ndarray) -> None:
    """Refuse raw text that has almost no letters of its language."""
    scripts = pipeline.language.scripts
    if text.analyzed or text.options.from_buckwalter or pipeline.pretokenized or not scripts:
        return
    samples = {text.name: _commonest_letters(strings, counts)}
    if not samples[text.name]:
        raise MorphembError(
            f"There are no words in {text.name}, only digits or signs. To keep those, give --pretokenized."
        )
    # Sentence pairs in the right language must not hide that the files given beside them are in another.
    if text.added_files:
        samples[next(iter(text.added_files))] = count_scripts(text.added_files.values())
    for name, letters in samples.items():
        if sum(letters[script] for script in scripts) < LEAST_SCRIPT_SHARE * letters.total():
            raise MorphembError(
                f"There are almost no letters of the language {pipeline.lang} in {name}: its script is "
                f"{letters.most_common(1)[0][0].capitalize()}. Name its language with --lang (in parallel text, "
                "--src-lang or --tgt-lang), or give --pretokenized to take it as it is."
            )


def check_tags(text: TextFiles, expansion: Expansion) -> None:
    """A mistyped --tag would otherwise make every word its own lemma."""
    if text.tag and len(expansion.analyzed) and not expansion.analyzed.any():
        raise MorphembError(f"No word in {text.name} has a value for {text.tag!r}. Name another column with --tag.")
