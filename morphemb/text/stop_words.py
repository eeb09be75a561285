"""Stop words: the built-in lists, a user's list, and the test of a token against either."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from morphemb.io.lines import read_lines
from morphemb.languages.arabic.script import ARABIC_LANGUAGES, reduce_letters, standardize, strip_diacritics
from morphemb.runtime.errors import MorphembError
from morphemb.text.normalization import clean, lowercase

BUILTIN = "builtin"
StopWordSource = Literal[True] | str | os.PathLike[str] | Iterable[str]

# Model-written lists of closed classes only. A form that is often a content word too (may, فهم) is left out.
_ENGLISH = """a an the this that these those some any each every no all both either neither such
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves who whom whose which what when where why how
am is are was were be been being have has had having do does did doing will would shall should can could might must
cannot not nor and or but if because as until while although though unless whether than so then there here also too very
of at by for with about against between into through during before after above below to from in on onto off over under
upon within without among across toward towards up out
's 't 'd 'm 're 've 'll n't ' s t d m re ve ll
don doesn didn isn aren wasn weren hasn hadn wouldn shouldn couldn mustn"""
_PRONOUNS = "ه ها هم هما هن ك كم كما كن نا ي"
_CLITICS = "و ف ب ك ل س ال"
_TAKING_PRONOUNS = "في من عن مع عند بين لدي إلي علي أن إن لكن لأن بأن كأن ل ب"
_TAKING_WA = """في من عن مع عند بين إلى على لدى حتى منذ خلال حول دون نحو ضد قبل بعد فوق تحت
أن إن لكن لأن بأن كأن ألا إلا إذ إذا لو لولا كي لكي أو أم أما إما بل ثم حيث كما بما لما مما عما ممن
فيما بينما عندما إنما
لا لم لن ما قد لقد سوف ليس ليست هل يا كان كانت كانوا يكون تكون أنا نحن أنت أنتم أنتما أنتن هو هي هم هما هن
هذا هذه هذان هذين هاتان هاتين هؤلاء ذلك تلك ذاك أولئك هنا هناك هكذا بهذا بهذه بذلك لهذا لهذه لذلك كذلك لذا
الذي التي الذين اللذان اللذين اللتان اللتين اللاتي اللواتي ماذا لماذا متى أين كيف كم أي أية كل بعض غير أيضا"""
_ACRONYMS = frozenset({"US", "IT", "WHO", *"STDM"})


def _arabic() -> set[str]:
    pronouns, clitics = _PRONOUNS.split(), _CLITICS.split()
    words = {*_TAKING_WA.split(), "أنني", "إنني", "لكنني", "منا", "عنا"}
    words |= {word + pronoun for word in _TAKING_PRONOUNS.split() for pronoun in pronouns if word[-1] + pronoun != "يي"}
    words |= {conjunction + word for word in words for conjunction in "وف"}
    joined = {first + second + third for first in ("", "و", "ف") for second in ("", *"بكلس") for third in ("", "ال")}
    words |= {*clitics, *(f"{clitic}+" for clitic in joined if clitic), *(f"+{p}" for p in [*pronouns, "ني", "ما"])}
    return words - {"فلك", "فلي", "ولي", "فهم", "وهن", "فكم", "فلها"}


def stop_word_list(source: StopWordSource, lang: str) -> tuple[str, ...]:
    """The words themselves, so that an artefact keeps them when the file or the built-in list changes."""
    if source is True or source == BUILTIN:
        if lang != "en" and lang not in ARABIC_LANGUAGES:
            raise MorphembError(f"Stop words are built in for Arabic and English, not --lang {lang}. Give a file.")
        return tuple(sorted(_ENGLISH.split() if lang == "en" else _arabic()))
    if not isinstance(source, str | os.PathLike):
        return tuple(sorted({word for entry in source for word in entry.split()}))
    # As in the Snowball lists, | starts a comment too.
    lines = (re.split(r"(?:^|\s)(?:#|\|)", line)[0] for line in read_lines(Path(source)))
    words = {word.strip('"') for line in lines for word in re.split(r"[\s,;،؛]+", line)} - {""}
    if not words:
        raise MorphembError(f"{source} has no stop words. List them one a line.")
    return tuple(sorted(words))


class StopWords:
    """Ignores case, diacritics, and hamzas that the text or the list leaves out."""

    def __init__(self, words: Collection[str], lang: str) -> None:
        self._lang, self._arabic = lang, lang in ARABIC_LANGUAGES
        listed = set(self._plain(clean(words, self._arabic)).split())
        reduced = set(map(reduce_letters, listed))
        without_hamza = {re.sub("[أإآ]", "ا", word) for word in listed}
        # على may be typed علي, but the name is commoner than the slip.
        self._typed, self._reduced = listed | without_hamza | (reduced - {"علي"}), listed & reduced

    def _plain(self, text: str) -> str:
        return lowercase(strip_diacritics(standardize(text)) if self._arabic else text, self._lang).replace("’", "'")

    def find(self, tokens: list[str]) -> np.ndarray:
        plain = self._plain("\n".join(tokens))
        forms = zip(tokens, plain.split("\n"), reduce_letters(plain).split("\n"), strict=False)
        found = ((a in self._typed or b in self._reduced) and token not in _ACRONYMS for token, a, b in forms)
        return np.fromiter(found, bool)
