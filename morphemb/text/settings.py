"""A Pipeline's settings. This module is light, so that `--help` can import it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypedDict

from morphemb.languages.language import GIVEN, SIMPLEMMA, TRAINED, UNSEGMENTED, Language
from morphemb.languages.registry import DEFAULT_SOURCE, get_language, language_classes
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, setting

StopWordSource = bool | str | os.PathLike[str] | Iterable[str]
SCHEME_NAMES = tuple(dict.fromkeys(scheme for kind in language_classes() for scheme in kind.schemes))
# RED is Alqaisi and O'Keefe's name for Shapiro and Duh's full normalisation.
_NORMALIZATIONS = {"full": "full", "diacritics": "diacritics", "none": "none", "red": "full", "enr": "enr"}


class Automatic(str):
    """A value that nobody asked for. Unlike a flag beside it, this mark follows `dataclasses.replace`."""


def is_automatic(value: str) -> bool:
    return value == "auto" or isinstance(value, Automatic)


@dataclass(frozen=True)
class PipelineSettings(Validated):
    lang: str = setting(Automatic(DEFAULT_SOURCE), "The text's language, as an ISO 639 code.", metavar="CODE")
    normalize: str = setting(
        "auto",
        "For Arabic: full (or red) drops diacritics and unifies alefs and ya; diacritics only drops them; enr restores "
        "hamzas and ya. auto is full, but none for pretokenized text and diacritics for a translator's target.",
        "auto",
        *_NORMALIZATIONS,
    )
    pretokenized: bool = setting(False, "Take the text as it is, split at whitespace only.")
    lowercase: bool = setting(False, "Lower-case the text.")
    scheme: str = setting(
        Automatic(UNSEGMENTED), f"Which Arabic clitics split off: {', '.join(SCHEME_NAMES)}.", metavar="NAME"
    )
    analyzer: str | None = setting(
        None,
        "Where lemmas come from: a camel-tools database by name or path, a folder from `train analyzer`, bert, or "
        "simplemma.",
        metavar="NAME|PATH",
        automatic=f"{get_language(DEFAULT_SOURCE).default_analyzer} for Arabic, else {Language.default_analyzer}",
    )
    stop_words: StopWordSource | None = setting(
        None, "Drop the built-in stop words, or those listed in a file.", metavar="builtin|FILE"
    )
    keep_contractions: bool = setting(False, "Keep English words such as won't and o'clock whole, unlike Moses.")
    context: bool = setting(True, "Choose each word's analysis by its neighbours, where the analyser can.")

    def __post_init__(self) -> None:
        """Check the settings, and write each in one way, so that equal behaviour means equal values."""
        values, automatic, scheme_is_given = vars(self), is_automatic(self.normalize), not is_automatic(self.scheme)
        if isinstance(self.normalize, str):
            values["normalize"] = self.normalize.lower()
        if isinstance(self.analyzer, os.PathLike):
            values["analyzer"] = os.fspath(self.analyzer)
        super().__post_init__()

        language, scheme = self.language, self.scheme.upper()
        if scheme not in SCHEME_NAMES:
            raise MorphembError(f"There is no scheme {self.scheme!r}. Choose from {', '.join(SCHEME_NAMES)}.")
        if scheme not in (*language.schemes, UNSEGMENTED, "UT"):
            raise _for_another_language(f"--scheme {scheme}", language, lambda kind: scheme in kind.schemes)
        if self.normalize == "enr" and "enr" not in language.normalizations:
            raise _for_another_language("--normalize enr", language, lambda kind: "enr" in kind.normalizations)
        default = "none" if self.pretokenized else language.default_normalization(scheme)
        normalize = _NORMALIZATIONS.get(self.normalize, default)

        analyzer = self.analyzer
        if analyzer is not None and not analyzer.startswith(TRAINED):
            analyzer = language.analyzer_name(analyzer)
        if language.rewrites_words(scheme, normalize):
            if analyzer in (GIVEN, SIMPLEMMA):
                option = "--normalize enr" if normalize == "enr" else f"--scheme {scheme}"
                raise MorphembError(f"{option} needs a camel-tools analyser, not {analyzer} lemmas.")
            analyzer = analyzer or language.default_analyzer
        values.update(lang=language.code, scheme=scheme if scheme_is_given else Automatic(scheme), analyzer=analyzer)
        values["normalize"] = Automatic(normalize) if automatic else normalize
        values["keep_contractions"] = self.keep_contractions and bool(language.contractions) and not self.pretokenized

    @property
    def language(self) -> Language:
        return get_language(self.lang)


def _for_another_language(option: str, language: Language, has_it: Callable[[type[Language]], bool]) -> MorphembError:
    names = " and ".join(kind.name for kind in language_classes() if has_it(kind))
    return MorphembError(f"{option} is for {names}, not --lang {language.code}.")


class PipelineKeywords(TypedDict, total=False):
    lang: str
    normalize: str
    pretokenized: bool
    lowercase: bool
    scheme: str
    analyzer: str | None
    stop_words: StopWordSource | None
    keep_contractions: bool
    context: bool
