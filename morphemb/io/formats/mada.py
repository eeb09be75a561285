"""The .mada output of MADA and MADAMIRA."""

import re
from collections.abc import Iterable, Iterator

from morphemb.io.formats.tagged import TaggedWord
from morphemb.runtime.errors import MorphembError

# MADA marks a word that it left alone because it is not Arabic.
MADA_LATIN_MARK = "@@LAT@@"

_MADA_ANALYSIS = re.compile(r"[*^_]-?[0-9]")


def _mada_feature(analysis: str, feature: str) -> str:
    return analysis.partition(f" {feature}:")[2].partition(" ")[0]


def tag_mada(lines: Iterable[str], name: str, tag: str) -> Iterator[list[TaggedWord]]:
    """`tag` is a feature of the analysis that was chosen, which is the first with a star."""
    feature = "lex" if tag.lower() == "lemma" else tag.lower()
    sentence: list[TaggedWord] = []
    awaits_analysis = False
    for number, line in enumerate(lines, 1):
        line = line.strip().removeprefix("\ufeff")
        if line.startswith(";;WORD "):
            sentence.append(TaggedWord(line.removeprefix(";;WORD ").strip(), ""))
            awaits_analysis = True
        elif _MADA_ANALYSIS.match(line):
            if awaits_analysis and line[0] == "*":
                sentence[-1] = TaggedWord(sentence[-1].word, _mada_feature(line, feature), _mada_feature(line, "root"))
                awaits_analysis = False
        elif line == "SENTENCE BREAK":
            yield sentence
            sentence, awaits_analysis = [], False
        elif line.startswith((";;NO-ANALYSIS", "NO-ANALYSIS", "---")):
            awaits_analysis = False
        elif line and not line.startswith(";;"):
            raise MorphembError(f"{name}, line {number}: not a line of MADAMIRA's .mada output: {line[:40]!r}.")
    if sentence:
        raise MorphembError(f"{name} is truncated: its last sentence has no SENTENCE BREAK line.")
