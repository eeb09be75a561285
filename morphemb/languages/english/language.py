"""English, as a Language."""

import re
from typing import ClassVar

from morphemb.languages.language import Language

# A model-written list of closed classes only. A form that is often a content word too (may) is left out.
_STOP_WORDS = """
a an the this that these those some any each every no all both either neither such
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves who whom whose which what when where why how
am is are was were be been being have has had having do does did doing will would shall should can could might must
cannot not nor and or but if because as until while although though unless whether than so then there here also too very
of at by for with about against between into through during before after above below to from in on onto off over under
upon within without among across toward towards up out
's 't 'd 'm 're 've 'll n't ' s t d m re ve ll
don doesn didn isn aren wasn weren hasn hadn wouldn shouldn couldn mustn"""

_STOP_WORD_SET = frozenset(_STOP_WORDS.split())
_REPORTING = """said says saying told tells telling asked asks asking added adds adding wrote writes writing read reads
replied replies answered explained explains declared declares stated states stating continued continues noted notes
insisted warned argued claimed admitted recalled recalls concluded commented announced shouted tweeted"""
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_NEGATED = "ai are ca could did do does had has have is might must need sha should was were wo would"
# Any cut at an apostrophe inside a word, unless what follows is a word of its own, as in John's and we'll.
_CUT = re.compile(r" (?<=[A-Za-z] )(['’]) ?(?!(?i:s|m|d|re|ve|ll)\b)(?=[A-Za-z])")


class English(Language):
    codes = frozenset({"en"})
    aliases: ClassVar = {"english": "en", "eng": "en"}
    name = "English"
    reporting_verbs = frozenset(_REPORTING.split())
    contractions = frozenset(f"{verb}n't" for verb in _NEGATED.split())
    number_endings = frozenset({"st", "nd", "rd", "th", "s"})
    number_words: ClassVar = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 1)}

    @property
    def stop_words(self) -> frozenset[str]:
        return _STOP_WORD_SET

    def plural(self, term: str) -> str:
        head, joint, rest = term.partition(" of ")
        if not head[-1:].islower() or re.search("(?:[^su]s|man|men|child|children|people|data)$", head):
            return term
        head = re.sub("(?<=[^aeiou])y$", "ie", head)
        return f"{head}{'es' if re.search('(?:[sxz]|[cs]h)$', head) else 's'}{joint}{rest}"

    def rejoin_contractions(self, text: str) -> str:
        return _CUT.sub(r"\1", text)


LANGUAGE = English
