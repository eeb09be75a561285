"""Analysed lines as CoNLL-U and as JSON."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import orjson

from morphemb.languages.candidates import UNIVERSAL_POS
from morphemb.text.pipeline import Pipeline
from morphemb.text.tokens import Token

_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")


def json_line(line: str, tokens: Sequence[Token], alternatives: bool) -> str:
    records: list[dict[str, Any]] = [token._asdict() for token in tokens]
    for record in records:
        others = record.pop("alternatives")
        if alternatives:
            record["alternatives"] = [other._asdict() for other in others]
    return orjson.dumps({"text": line, "tokens": records}).decode() + "\n"


def _written_words(line: str, tokens: Sequence[Token], pipeline: Pipeline) -> Iterator[list[Token]]:
    """The tokens in groups: a word with the clitics that a scheme split off, or all that one character became."""
    is_clitic, group = pipeline.processor.is_clitic, [tokens[0]]
    for before, token in pairwise(tokens):
        is_joined = token.start < before.end
        if not any(map(str.isspace, line[before.end : token.start])):
            is_joined |= not (token.text and before.text) or unicodedata.combining(token.text[0]) > 0
            if pipeline.splits_clitics:
                is_joined |= before.word[-1] == "+" and is_clitic(before.word)
                is_joined |= token.word[0] == "+" and is_clitic(token.word)
        if not is_joined:
            yield group
            group = []
        group.append(token)
    yield group


def _row(number: object, form: str, *cells: str, misc: Sequence[str]) -> str:
    padded = [*cells, *[""] * (7 - len(cells)), "|".join(filter(None, misc))]
    return "\t".join([str(number), form, *(cell or "_" for cell in padded)])


def _word_row(number: int, form: str, token: Token, misc: Sequence[str], pipeline: Pipeline) -> str:
    """A trained analyser may have tags of its own, which go where CoNLL-U allows any."""
    lemma = token.lemma.strip("+") if pipeline.processor.is_clitic(token.lemma) else token.lemma
    pos = (token.pos, "") if token.pos in UNIVERSAL_POS else ("X", token.pos)
    features = sorted(filter(_FEATURE.fullmatch, token.features.split("|")), key=str.lower)
    return _row(number, form, lemma, *pos, "|".join(features), misc=[token.root and f"Root={token.root}", *misc])


def conllu_sentence(number: int, line: str, tokens: Sequence[Token], pipeline: Pipeline) -> str:
    """Nothing for a line with no tokens. HEAD and DEPREL are left empty, and TokenRange gives places in the line."""
    if not tokens:
        return ""
    groups = list(_written_words(line, tokens, pipeline))
    spans = [(group[0].start, max(token.end for token in group)) for group in groups]
    rows, text, words = [], [], 0
    for group, (start, end), (following, _) in zip(groups, spans, [*spans[1:], (0, 0)], strict=True):
        is_spaced = group is groups[-1] or any(map(str.isspace, line[end:following]))
        form = " ".join(line[start:end].split()) or group[0].word
        misc = ["" if is_spaced else "SpaceAfter=No", f"TokenRange={start}:{end}"]
        text.append(form + " " * is_spaced)
        if len(group) == 1:
            rows.append(_word_row(words + 1, form, group[0], misc, pipeline))
        else:
            rows.append(_row(f"{words + 1}-{words + len(group)}", form, misc=misc))
            for place, token in enumerate(group, words + 1):
                rows.append(_word_row(place, _own_form(token, pipeline), token, [], pipeline))
        words += len(group)
    sentence = "\n".join([f"# sent_id = {number}", f"# text = {''.join(text).strip()}", *rows, "", ""])
    return unicodedata.normalize("NFC", sentence)


def _own_form(token: Token, pipeline: Pipeline) -> str:
    """As it is written, unless joining changed its letters, as a pronoun changes a feminine ending."""
    word, fold = token.word.strip("+") or token.word, pipeline.language.fold
    return token.text if token.text and fold(token.text) == fold(word) else word
