"""Arabic and its dialects, as a Language."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from morphemb.languages.analyzer import Analyzer, AnalyzerState, Evidence
from morphemb.languages.arabic import buckwalter, mending, romanization, script
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.database import ALMOR
from morphemb.languages.arabic.segmentation import joining
from morphemb.languages.arabic.segmentation.schemes import SCHEMES
from morphemb.languages.arabic.stop_words import builtin_stop_words
from morphemb.languages.language import GIVEN, SIMPLEMMA, Language, Romanizer, Transliteration

_BERT_VARIETIES = {"bert": "msa", "bert-msa": "msa", "bert-egy": "egy", "bert-glf": "glf", "bert-lev": "lev"}
_PROCLITICS = frozenset({"و", "ف", "ب", "ك", "ل", "س", "ال"})
# Without نا and ي, as gold data that also splits inflections does not tell them from those.
_PRONOUNS = frozenset({"ه", "ها", "هم", "هما", "هن", "ك", "كم", "كما", "كن", "ني"})
_PREFIX = re.compile(f"(?:{'|'.join(script.PROCLITICS)})ـ*")
_REPORTING = "قال قالت قائلا قائلًا قائلاً قائلة يقول تقول أضاف أضافت مضيفا مضيفًا تابع كتب كتبت"
_NUMBERS = "ثلاث أربع خمس ست سبع ثماني تسع عشر"
_AFTER_QUOTATION = frozenset({"في", "على", "من", "إلى", "عن", "خلال", "التي", "الذي", "حسب", "حسبما", "بحسب"})
# Latin initials spelt out, and the title د with a proclitic.
_ABBREVIATIONS = "إف اف جي إتش اتش جيه كيه كي إل كيو آر إس اس دبليو إكس اكس ود لد"


class Arabic(Language):
    codes = script.ARABIC_LANGUAGES
    aliases: ClassVar = dict.fromkeys(("arabic", "ara", "arb"), "ar")
    name = "Arabic"
    schemes = tuple(SCHEMES)
    normalizations = ("full", "diacritics", "none", "enr")
    # Full normalisation would teach a translator to write without hamzas.
    target_normalization = "diacritics"
    default_analyzer = ALMOR
    contextual_analyzers = frozenset(_BERT_VARIETIES)
    gold_scheme = "D3"
    plain_letters = script.LETTERS
    abbreviations = frozenset(_ABBREVIATIONS.split())
    reporting_verbs = frozenset(prefix + verb for verb in _REPORTING.split() for prefix in ("", "و"))
    number_words: ClassVar = {stem + end: str(n) for n, stem in enumerate(_NUMBERS.split(), 3) for end in ("", "ة")}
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

    def is_prefix(self, token: str) -> bool:
        return bool(token and _PREFIX.fullmatch(token))

    def resumes_narration(self, token: str) -> bool:
        return token.startswith("و") or token in _AFTER_QUOTATION

    def standardize(self, text: str) -> str:
        return script.standardize(text)

    def mend_words(self, text: str) -> str:
        return mending.mend_words(text)

    def strip_marks(self, text: str, scheme: str) -> str:
        return text if SCHEMES[scheme].diacritizes else script.strip_diacritics(text)

    def unify_letters(self, text: str) -> str:
        return script.reduce_letters(text)

    def fold(self, text: str) -> str:
        # A sense number or a verb's vowel may follow a lemma: كَتَب-u_1.
        return script.drop_hamzas(script.strip_diacritics(re.sub(r"(?<=.)(?:-[aiu]+)?_\d+$", "", text)))

    def stop_word_test(self, words: Collection[str], keep_contractions: bool) -> Callable[[str], bool]:
        """It ignores diacritics too, and hamzas that the text or the list leaves out."""
        listed = set(map(script.strip_diacritics, words)) - {""}
        reduced = set(map(script.reduce_letters, listed))
        # على may be typed علي, but the name is commoner than the slip.
        as_typed = super().stop_word_test(listed | set(map(script.drop_hamzas, listed)) | (reduced - {"علي"}), False)
        listed_bare = {word for word in listed & reduced if not word.isascii()}

        @lru_cache(maxsize=100_000)
        def is_stop_word(token: str) -> bool:
            plain = token if self.is_word(token) else script.standardize(token)
            plain = script.strip_diacritics(plain)
            return as_typed(plain) or script.reduce_letters(plain) in listed_bare

        return is_stop_word

    def spelling_variants(self, word: str) -> list[str]:
        return [self.lowercase(word), word.capitalize(), *script.spelling_variants(word)]

    def default_normalization(self, scheme: str) -> str:
        return "none" if SCHEMES[scheme].diacritizes else "full"

    def rewrites_words(self, scheme: str, normalization: str) -> bool:
        return OutputStyle.of(scheme, normalization).rewrites

    def splits_clitics(self, scheme: str) -> bool:
        return bool(SCHEMES[scheme].splits)

    is_clitic = staticmethod(joining.is_clitic)
    join_clitics = staticmethod(joining.join_clitics)

    def gold_clitics(self, segments: str) -> frozenset[str]:
        pieces = re.split(r"[+_\s]+", self.fold(script.standardize(segments)).strip("+_ "))
        found = set()
        while len(pieces) > 1 and pieces[0] in _PROCLITICS:
            found.add(f"{pieces.pop(0)}+")
        return frozenset(found | {f"+{piece}" for piece in pieces[1:] if piece in _PRONOUNS})

    def universal_pos(self, name: str) -> str:
        from morphemb.languages.arabic.database.tags import universal_pos

        return universal_pos(name)

    def analyzer_name(self, name: str) -> str:
        """A file is named by its absolute path, so that a stored Pipeline works from any folder."""
        if name in (SIMPLEMMA, GIVEN):
            return super().analyzer_name(name)
        if name == ALMOR or name in _BERT_VARIETIES:
            return name
        path = Path(name).expanduser()
        return str(path.absolute()) if path.is_file() or path.suffix or len(path.parts) > 1 else name

    # The analysers are imported only when one is needed, as tokenising needs none.

    def analyzer_fingerprint(self, name: str) -> str:
        if name == SIMPLEMMA:
            return super().analyzer_fingerprint(name)
        if name in _BERT_VARIETIES:
            from morphemb.languages.arabic.analysis.bert import model_sha256

            return model_sha256(_BERT_VARIETIES[name])
        from morphemb.languages.arabic.database.databases import database_sha256

        return database_sha256(name)

    def open_analyzer(self, state: AnalyzerState, scheme: str, normalization: str) -> Analyzer:
        if state.name == SIMPLEMMA:
            return super().open_analyzer(state, scheme, normalization)
        if state.name in _BERT_VARIETIES:
            from morphemb.languages.arabic.analysis.bert import BertAnalyzer

            self._warn_if_changed(state)
            return BertAnalyzer(_BERT_VARIETIES[state.name], OutputStyle.of(scheme, normalization))
        from morphemb.languages.arabic.analysis.analyzer import open_database_analyzer

        return open_database_analyzer(state, OutputStyle.of(scheme, normalization), normalization, self.code)

    def context_folder(self, analyzer: str) -> Path | None:
        """The model was learnt with the default database, but its classes of word hold for others too."""
        return None if analyzer == SIMPLEMMA or analyzer in _BERT_VARIETIES else Path(__file__).with_name("context")

    def load_evidence(self, folder: Path, record: dict[str, Any]) -> Evidence:
        from morphemb.languages.arabic.analysis.evidence import TextEvidence

        return TextEvidence.load(folder, record)


LANGUAGE = Arabic
