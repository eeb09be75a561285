"""The settings of the tools for parallel text. This module is light, so that `--help` can import it."""

from dataclasses import dataclass

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, setting

_AUTOMATIC = "found from the text"
_MOST = 2**31


@dataclass(frozen=True)
class AlignSettings(Validated):
    pretokenized: bool = setting(False, "Link the tokens as they are given, between spaces.")


@dataclass(frozen=True)
class MineSettings(Validated):
    in_order: bool = setting(False, "The texts are two versions of one document, with their sentences in order.")
    threshold: float | None = setting(
        None, "Keep the pairs that score at least this. 0 keeps every best match.", 0, 1, automatic="0.5"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.in_order and self.threshold is not None:
            raise MorphembError("--in-order aligns the whole document, so it takes no --threshold.")


@dataclass(frozen=True)
class FilterSettings(Validated):
    threshold: float = setting(0.5, "Drop a pair if it is less likely than this to be a whole translation.", 0, 1)


@dataclass(frozen=True)
class GlossarySettings(Validated):
    k: int = setting(5, "The most translations of each term.", 1, _MOST)
    reverse: bool = setting(False, "List the target language's terms.")
    top: int | None = setting(None, "Only the N most frequent terms.", 1, _MOST, metavar="N")
    lemmas: bool = setting(False, "List each lemma once, in place of all its forms.")
    min_count: int = setting(2, "Leave out translations that are used fewer times.", 1, _MOST)
    max_words: int = setting(4, "The most words in a term; 1 lists single words only.", 1, 8)
