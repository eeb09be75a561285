"""Arabic and its dialects, as a Language."""

import re
from collections.abc import Sequence
from typing import ClassVar

from morphemb.languages.arabic import buckwalter, romanization, script
from morphemb.languages.arabic.segmentation import joining
from morphemb.languages.arabic.segmentation.schemes import SCHEMES
from morphemb.languages.arabic.stop_words import builtin_stop_words
from morphemb.languages.language import Language, Romanizer, Transliteration


class Arabic(Language):
    codes = script.ARABIC_LANGUAGES
    aliases: ClassVar = dict.fromkeys(("arabic", "ara", "arb"), "ar")
    name = "Arabic"
    schemes = tuple(SCHEMES)
    normalizations = ("full", "diacritics", "none", "enr")
    # Full normalisation would teach a translator to write without hamzas.
    target_normalization = "diacritics"
    default_analyzer = "almor-msa-r13"
    transliteration = Transliteration(buckwalter.to_buckwalter, buckwalter.from_buckwalter)
    romanizer = Romanizer(romanization.is_arabic, romanization.romanize, romanization.same_name)

    @property
    def scripts(self) -> tuple[str, ...]:
        return ("ARABIC",)

    @property
    def stop_words(self) -> frozenset[str]:
        return builtin_stop_words()

    def is_word(self, token: str) -> bool:
        return script.ARABIC_WORD.fullmatch(token) is not None

    def standardize(self, text: str) -> str:
        return script.standardize(text)

    def fold(self, text: str) -> str:
        # A sense number or a verb's vowel may follow a lemma: كَتَب-u_1.
        return script.drop_hamzas(script.strip_diacritics(re.sub(r"(?<=.)(?:-[aiu]+)?_\d+$", "", text)))

    def splits_clitics(self, scheme: str) -> bool:
        return bool(SCHEMES[scheme].splits)

    def is_clitic(self, token: str) -> bool:
        return joining.is_clitic(token)

    def join_clitics(self, tokens: Sequence[str]) -> list[str]:
        return joining.join_clitics(tokens)


LANGUAGE = Arabic
