"""Numbers, names and foreign words, which are carried over and not translated.

In training, a target token that the source also has becomes the unit UNKNOWN. In translation, that unit is replaced
with a source token, as nmt/decoding/writing.py describes.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from morphemb.languages.language import Language, Romanizer
from morphemb.languages.registry import guess_language
from morphemb.runtime.storage import read_strings, write_strings
from nmt.data.literals import western
from nmt.data.vocabulary import COPY, UnitLists

# A more frequent name is learnt like any other word.
_RARE = 5
_DIGIT = re.compile(r"\d")


def _romanizer(language: Language, words: Iterable[str]) -> Romanizer | None:
    """A language with none of its own may share the script of one that has."""
    return language.romanizer or guess_language(sorted(words)).romanizer


@dataclass(frozen=True)
class Copier:
    """`spellings` gives rare source words their target form. `common` words are never carried over."""

    spellings: dict[str, str]
    common: frozenset[str]
    # Spells new names, if the source's script has one and the target is in Latin letters.
    romanizer: Romanizer | None

    @classmethod
    def learn(cls, sources: UnitLists, targets: UnitLists, language: Language) -> "Copier":
        source_counts, target_counts = (Counter(chain.from_iterable(side)) for side in (sources, targets))
        common = frozenset(word for word, n in source_counts.items() if n > _RARE and not _DIGIT.search(word))
        if (romanizer := _romanizer(language, source_counts)) is None:
            return cls({}, common, None)
        names = {word for word, n in target_counts.items() if n <= _RARE and word.istitle()}
        names = {name for name in names if name.lower() not in target_counts}
        found: Counter[tuple[str, str]] = Counter()
        matches = cache(romanizer.same_name)
        for source, target in zip(sources, targets, strict=True):
            for name in filter(names.__contains__, target):
                found.update(
                    (word, name)
                    for word in source
                    if word not in common and romanizer.accepts(word) and matches(word, name)
                )
        native = sum(n for word, n in source_counts.items() if romanizer.accepts(word)) / (source_counts.total() or 1)
        latin = sum(n for word, n in target_counts.items() if word.isascii()) / (target_counts.total() or 1)
        spellings = dict(pair for pair, _ in reversed(found.most_common()))
        return cls(spellings, common, romanizer if min(native, latin) > 0.5 else None)

    def mark(self, source: Sequence[str], target: Sequence[str]) -> list[str]:
        """The target, with COPY for each token that is carried over."""
        carried = {self.spellings.get(word) or western(word) for word in source if word not in self.common}
        return [COPY if token in carried else token for token in target]

    def write(self, folder: Path) -> dict[str, int]:
        write_strings(folder / "spellings.txt", chain.from_iterable(self.spellings.items()))
        write_strings(folder / "common.txt", sorted(self.common))
        return {"spellings": len(self.spellings), "common": len(self.common), "romanizes": bool(self.romanizer)}

    @classmethod
    def read(cls, folder: Path, record: dict[str, int], language: Language) -> "Copier":
        both = read_strings(folder / "spellings.txt", 2 * record["spellings"])
        common = frozenset(read_strings(folder / "common.txt", record["common"]))
        romanizer = _romanizer(language, common) if record["romanizes"] else None
        return cls(dict(zip(both[::2], both[1::2], strict=True)), common, romanizer)
