"""The settings of `preprocess`. This module is light, so that `--help` can import it."""

from dataclasses import dataclass

from morphemb.runtime.settings import Validated, setting

JOINED_OUTPUTS = ("joined", "detokenized")


@dataclass(frozen=True)
class PreprocessSettings(Validated):
    output: str = setting(
        "tokens",
        "What to print. joined turns segmented text back into words; detokenized also reattaches punctuation.",
        *("tokens", "lemmas", "roots", "word-lemma", *JOINED_OUTPUTS),
    )
    to_buckwalter: bool = setting(False, "Print Buckwalter transliteration.")
    learn: bool = setting(
        True,
        "Let the analyser learn names and spellings from the first 8 MB. Without it, no line affects another, "
        "and a pipe gets an answer for each line.",
    )
