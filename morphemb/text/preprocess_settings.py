"""The settings of `preprocess`. This module is light, so that `--help` can import it."""

from dataclasses import dataclass

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, setting

JOINED_OUTPUTS = ("joined", "detokenized")
ANNOTATED_OUTPUTS = ("conllu", "jsonl")

_MOST = 10**9


@dataclass(frozen=True)
class PreprocessSettings(Validated):
    output: str = setting(
        "tokens",
        "What to print. conllu and jsonl add tags and offsets. joined turns segmented text back into words; "
        "detokenized also reattaches punctuation.",
        *("tokens", "lemmas", "roots", "word-lemma", *ANNOTATED_OUTPUTS, *JOINED_OUTPUTS),
    )
    to_buckwalter: bool = setting(False, "Print Buckwalter transliteration.")
    learn: bool = setting(
        True,
        "Let the analyser learn names and spellings from the first 8 MB. Without it, no line affects another, "
        "and a pipe gets an answer for each line.",
    )
    alternatives: int = setting(
        0, "With --output jsonl, also list up to this many other analyses of each word.", 0, 100
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alternatives and self.output != "jsonl":
            raise MorphembError("Only --output jsonl can list --alternatives.")
        if self.to_buckwalter and self.output in ANNOTATED_OUTPUTS:
            raise MorphembError(f"--output {self.output} keeps the text as it is written. Leave out --to-buckwalter.")


@dataclass(frozen=True)
class PairFilter(Validated):
    """Which pairs `preprocess_parallel` keeps. With no bound it keeps all, even those with an empty side."""

    min_length: int | None = setting(
        None, "Drop pairs with fewer tokens on either side.", 0, _MOST, automatic="1 if any bound is given"
    )
    max_length: int | None = setting(None, "Drop pairs with more tokens on either side.", 1, _MOST)
    max_ratio: float | None = setting(None, "Drop pairs with one side more than this many times as long.", 1, _MOST)
