"""A reader for camel-tools' database files.

camel-tools' own needs seconds and hundreds of megabytes, goes online when it is imported, and refuses older files.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from morphemb.languages.arabic.script import ARABIC_WORD
from morphemb.runtime.errors import MorphembError

_SECTIONS = ("PREFIXES", "SUFFIXES", "STEMS", "TABLE AB", "TABLE BC", "TABLE AC")
_FEATURES = frozenset(
    {"diac", "lex", "root", "pos", "d3tok", "d3seg", "asp", "vox", "per", "form_gen", "form_num", "stt", "cas", "enc0"}
    | {"mod", "gen", "num", "rat", "gloss"}
    | {"prc0", "prc1", "prc2", "prc3", "pos_lex_logprob", "lex_logprob"}
)
_FEATURE = re.compile(rf" ({'|'.join(sorted(_FEATURES))}):(\S*)")
_NUMBER = re.compile(r"-?\d+(\.\d*)?(e-?\d+)?")


class Morpheme(NamedTuple):
    key: str
    category: str
    features: dict[str, str]


@dataclass(frozen=True)
class Database:
    """A word is a prefix, a stem and a suffix whose categories are compatible, pair by pair."""

    prefixes: list[Morpheme]
    suffixes: list[Morpheme]
    stems: list[Morpheme]
    prefix_stem: list[tuple[str, str]]
    stem_suffix: list[tuple[str, str]]
    prefix_suffix: list[tuple[str, str]]
    # Pairs that the grammar allows, though the database does not list them.
    unlisted_stem_suffix: list[tuple[str, str]] = field(default_factory=list)


def _morpheme(line: str) -> Morpheme:
    key, category, text = line.split("\t")
    # Older files call the log probabilities frequencies.
    features = dict(_FEATURE.findall(" " + text.replace("_freq:", "_logprob:")))
    for name in ("pos_lex_logprob", "lex_logprob"):
        if name in features and not _NUMBER.fullmatch(features[name]):
            del features[name]
    return Morpheme(key.strip(), category, features)


def read_database(path: Path) -> Database:
    morphemes: defaultdict[str, list[Morpheme]] = defaultdict(list)
    pairs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    section, number = "", 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007 (the error names it)
                if line.startswith("###"):
                    section = line.strip().strip("#")
                elif section in _SECTIONS[:3] and line.strip():
                    morphemes[section].append(_morpheme(line))
                elif section in _SECTIONS[3:] and line.strip():
                    first, second = line.split()
                    pairs[section].append((first, second))
    except UnicodeDecodeError as error:
        raise MorphembError(f"{path} is not a camel-tools database: it is not UTF-8 text.") from error
    except ValueError as error:
        raise MorphembError(
            f"{path}, line {number}: this is not a row of a camel-tools database's {section}."
        ) from error
    for name in _SECTIONS:
        if name not in morphemes and name not in pairs:
            raise MorphembError(f"{path} is not a whole camel-tools database: it has no ###{name}### section.")
    # NOAN marks the placeholders for unknown words.
    stems = [stem for stem in morphemes["STEMS"] if stem.key != "NOAN"]
    if not any(ARABIC_WORD.fullmatch(stem.key) for stem in stems):
        raise MorphembError(f"{path} has no stems in Arabic script. A database in Buckwalter cannot be used.")
    return Database(morphemes["PREFIXES"], morphemes["SUFFIXES"], stems, *(pairs[name] for name in _SECTIONS[3:]))
