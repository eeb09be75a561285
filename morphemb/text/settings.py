"""A Pipeline's settings. This module is light, so that `--help` can import it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from morphemb.languages.language import UNSEGMENTED, Language
from morphemb.languages.registry import DEFAULT_SOURCE, get_language, language_classes
from morphemb.runtime.settings import Validated, setting

StopWordSource = bool | str | os.PathLike[str] | Iterable[str]
SCHEME_NAMES = tuple(dict.fromkeys(scheme for kind in language_classes() for scheme in kind.schemes))


@dataclass(frozen=True)
class PipelineSettings(Validated):
    lang: str = setting(DEFAULT_SOURCE, "The text's language, as an ISO 639 code.", metavar="CODE")
    normalize: str = setting(
        "auto",
        "For Arabic: full (or red) drops diacritics and unifies alefs and ya; diacritics only drops them; enr restores "
        "hamzas and ya. auto is full, but none for pretokenized text and diacritics for a translator's target.",
        *("auto", "full", "diacritics", "none", "red", "enr"),
    )
    pretokenized: bool = setting(False, "Take the text as it is, split at whitespace only.")
    lowercase: bool = setting(False, "Lower-case the text.")
    scheme: str = setting(UNSEGMENTED, f"Which Arabic clitics split off: {', '.join(SCHEME_NAMES)}.", metavar="NAME")
    analyzer: str | None = setting(
        None,
        "Where lemmas come from: a camel-tools database by name or path, bert, or simplemma.",
        metavar="NAME|FILE",
        automatic=f"{get_language(DEFAULT_SOURCE).default_analyzer} for Arabic, else {Language.default_analyzer}",
    )
    stop_words: StopWordSource | None = setting(
        None, "Drop the built-in stop words, or those listed in a file.", metavar="builtin|FILE"
    )
    keep_contractions: bool = setting(False, "Keep English words such as won't and o'clock whole, unlike Moses.")

    @property
    def language(self) -> Language:
        return get_language(self.lang)


class PipelineKeywords(TypedDict, total=False):
    lang: str
    normalize: str
    pretokenized: bool
    lowercase: bool
    scheme: str
    analyzer: str | None
    stop_words: StopWordSource | None
    keep_contractions: bool
