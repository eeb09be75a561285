"""Turkish and Azerbaijani, which have a dotted and a dotless i in each case, and an apostrophe after a name."""

import re
from collections.abc import Callable
from typing import ClassVar

from morphemb.languages.language import Language

# A model-written list of closed classes only.
_STOP_WORDS = """
ve veya veyahut ya yahut ile ama fakat ancak lakin çünkü ki de da hem ne eğer ise oysa yani bile dahi
bir bu şu o bunlar şunlar onlar bunu şunu onu buna şuna ona bunun şunun onun bunda onda bundan ondan bunları onları
ben sen biz siz beni seni bizi sizi bana sana bize size benim senin bizim sizin onların onlara kendi kendisi
için gibi kadar göre karşı rağmen dolayı beri üzere diye mi mı mu mü değil her hiç bazı tüm bütün hep en daha çok
kim hangi nasıl neden niçin nerede"""
_LETTER = "[^\\W\\d_]"
# A suffix is in lower case, unless the whole word is in capitals.
_CUT = re.compile(rf" +(?:(?<=[^\W_] )|(?<=[^\W_]\. ))(['’]) *(?={_LETTER})")
_APOSTROPHE = re.compile(r"(?<=[\w.])’(?=\w)")
# Endings of nouns and verbs, with capitals for the letters that follow vowel harmony and voicing.
_ENDINGS = """lAr [ny]?A [ny]?I n?DA n?DAn n?In y?lA n?DAki sI I?m I?n I?mIz I?nIz lArI DIr y?DI y?mIş y?sA y?ken CA
y?Im y?Iz sIn sInIz I?yor y?AcAK mAlI mAktA y?An DIK y?Ip y?ArAk y?IncA mAK mA y?Abil [AI]r"""
_HARMONY = str.maketrans({"A": "[ae]", "I": "[ıiuü]", "D": "[dt]", "C": "[cç]", "K": "[kğ]"})
_ENDING_PATTERNS = [
    re.compile(f"(?<=...){ending.replace('[AI]', '[aeıiuü]').translate(_HARMONY)}$") for ending in _ENDINGS.split()
]
_UNVOICED = str.maketrans("bcdğ", "pçtk")
_MOST_ENDINGS = 4


class Turkish(Language):
    codes = frozenset({"tr", "az"})
    aliases: ClassVar = {"turkish": "tr", "tur": "tr"}
    name = "Turkish"
    joins_at_apostrophes = True

    @property
    def stop_words(self) -> frozenset[str]:
        return frozenset(_STOP_WORDS.split() if self.code == "tr" else ())

    def standardize(self, text: str) -> str:
        # Python's own lower() leaves a combining dot on the i of İ.
        return _APOSTROPHE.sub("'", text).replace("i\u0307", "i")

    def rejoin_words(self, text: str) -> str:
        return _CUT.sub(r"\1", super().rejoin_words(text))

    def lowercase(self, text: str) -> str:
        return super().lowercase(text.replace("I", "ı"))

    def fold(self, text: str) -> str:
        return self.lowercase(text)

    def lemma_of(self, word: str, look_up: Callable[[str], str]) -> str:
        """A name ends at its apostrophe. A word that the dictionary lacks loses endings until it has it."""
        name, apostrophe, _ = word.replace("’", "'").partition("'")
        if name and apostrophe:
            return name
        stems = [self.lowercase(word)]
        if lemma := look_up(word) if word[:1] not in "Iİ" else look_up(stems[0]) or look_up(word):
            return lemma
        for _ in range(_MOST_ENDINGS):
            shorter = (pattern.sub("", stem) for stem in stems for pattern in _ENDING_PATTERNS if pattern.search(stem))
            stems = sorted(dict.fromkeys(shorter), key=len, reverse=True)
            for stem in stems:
                if lemma := look_up(stem) or look_up(stem[:-1] + stem[-1].translate(_UNVOICED)):
                    return lemma
        return ""


LANGUAGE = Turkish
