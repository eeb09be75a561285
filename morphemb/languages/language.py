"""What a language decides. The base class serves any language that has no folder of its own."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from morphemb.languages.analyzer import Analyzer, AnalyzerState, Evidence
from morphemb.languages.scripts import RIGHT_TO_LEFT, count_scripts, scripts_of
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import warn

SIMPLEMMA = "simplemma"
# Not an analyser: the lemmas came with the text.
GIVEN = "given"
# Before the path of a folder that `train analyzer` wrote.
TRAINED = "trained:"
UNSEGMENTED = "D0"
# Written so, these are names and initials, though they are stop words in lower case.
_ACRONYMS = frozenset({"US", "IT", "WHO", *"STDM"})
_CUT_MENTION = re.compile(r"@(?<!\w @)(?: +(?:[A-Za-z0-9]+|_)(?!\S))+")
# A hashtag has a letter, unlike #1.
_CUT_HASHTAG = re.compile(r"#(?<![\w&] #)(?=[ _\d]*[^\W\d_])(?: +[\w\u064b-\u0652\u200c]+(?!\S))+")


class Transliteration(NamedTuple):
    """A reversible spelling in ASCII."""

    to_ascii: Callable[[str], str]
    from_ascii: Callable[[str], str]


class Romanizer(NamedTuple):
    """The spelling of names in Latin letters, for a translator to copy them."""

    accepts: Callable[[str], bool]  # whether a word is all in letters that it can spell
    romanize: Callable[[str], str]
    same_name: Callable[[str, str], bool]  # whether a word and one in Latin letters are one name


@dataclass(frozen=True)
class Language:
    """Methods that take `text` work alike on one word and on many, joined by spaces or line feeds."""

    code: str

    # The ISO 639 codes that a subclass serves, and other ways to write them.
    codes: ClassVar[frozenset[str]] = frozenset()
    aliases: ClassVar[dict[str, str]] = {}
    name: ClassVar[str] = ""
    # Segmentation schemes, and the normalisations that give different text. Empty if there is no choice.
    schemes: ClassVar[tuple[str, ...]] = ()
    normalizations: ClassVar[tuple[str, ...]] = ()
    # For text that people will read, such as a translator's output.
    target_normalization: ClassVar[str] = "full"
    default_analyzer: ClassVar[str] = SIMPLEMMA
    # The analysers that read whole sentences.
    contextual_analyzers: ClassVar[frozenset[str]] = frozenset()
    # The scheme whose clitics `gold_clitics` finds.
    gold_scheme: ClassVar[str | None] = None
    # Letters besides ASCII's that neither cleaning nor `strip_marks` changes, for a character class.
    plain_letters: ClassVar[str] = ""
    # Words after which a full stop ends no sentence, besides single letters and Moses's abbreviations.
    abbreviations: ClassVar[frozenset[str]] = frozenset()
    # Words with an apostrophe that Moses would cut into pieces that are no words.
    contractions: ClassVar[frozenset[str]] = frozenset()
    # What the language writes after digits, as in 3rd, and a translation leaves out.
    number_endings: ClassVar[frozenset[str]] = frozenset()
    # The words that a translator is apt to write for digits, in lower case, each with those digits.
    number_words: ClassVar[dict[str, str]] = {}
    # For detokenising: marks with a space on both sides; whether an apostrophe between two words usually joins them;
    # and verbs such as "said", in lower case, which stand outside the quotation that they report.
    spaced_punctuation: ClassVar[frozenset[str]] = frozenset()
    joins_at_apostrophes: ClassVar[bool] = False
    reporting_verbs: ClassVar[frozenset[str]] = frozenset()
    transliteration: ClassVar[Transliteration | None] = None
    romanizer: ClassVar[Romanizer | None] = None

    @property
    def scripts(self) -> tuple[str, ...]:
        """Such as ("LATIN",). Empty for a language that morphemb knows nothing of."""
        return scripts_of(self.code)

    @property
    def right_to_left(self) -> bool:
        return bool(self.scripts) and self.scripts[0] in RIGHT_TO_LEFT

    def script_share(self, sample: str | Iterable[str]) -> float | None:
        """The share of the sample's letters that are in this language's script; None if that cannot be told."""
        counts = count_scripts(sample)
        return sum(counts[script] for script in self.scripts) / counts.total() if self.scripts and counts else None

    @property
    def stop_words(self) -> frozenset[str]:
        """The built-in list. Empty if there is none."""
        return frozenset()

    def is_word(self, token: str) -> bool:
        """Whether the token is a word of this language, as opposed to a number, a symbol or a foreign string."""
        return any(map(str.isalpha, token))

    def is_prefix(self, token: str) -> bool:
        """Whether the token is written against a quotation mark or bracket that follows it."""
        return False

    def resumes_narration(self, token: str) -> bool:
        """Whether the token more often follows a quotation than begins one."""
        return token in self.reporting_verbs

    def standardize(self, text: str) -> str:
        """Reduce the ways of encoding a letter to one. The analyser reads the result."""
        return text

    def mend_words(self, text: str) -> str:
        """Mend slips that need no dictionary, such as missing spaces. It is not applied to pretokenized text."""
        return text

    def strip_marks(self, text: str, scheme: str) -> str:
        """Drop the marks that writers usually leave out, unless the scheme is one that adds them."""
        return text

    def unify_letters(self, text: str) -> str:
        """Make one letter of those that writers confuse. Only full normalisation does, and the length stays."""
        return text

    def lowercase(self, text: str) -> str:
        # str.lower() turns İ into i and a combining dot.
        return text.replace("İ", "i").lower()

    def spelling_variants(self, word: str) -> list[str]:
        """Other common ways to write a word, for tools that do not normalise."""
        return [self.lowercase(word), word.capitalize()]

    def plural(self, term: str) -> str:
        """The plural of a noun or a noun phrase, where a rule gives it. Otherwise the term as it is."""
        return term

    def fold(self, text: str) -> str:
        """The text without the differences that a comparison with gold lemmas ignores."""
        return text.casefold()

    def rejoin_words(self, text: str) -> str:
        """Undo Moses's cuts inside words, such as @user_name and #my_tag. Each line holds one string's tokens."""
        for pattern in (_CUT_MENTION, _CUT_HASHTAG):
            text = pattern.sub(lambda cut: cut[0].replace(" ", ""), text)
        return text

    def rejoin_contractions(self, text: str) -> str:
        """Undo Moses's cuts in words such as won't. Each line holds the tokens of one string."""
        return text

    def stop_word_test(self, words: Collection[str], keep_contractions: bool) -> Callable[[str], bool]:
        """A function that says whether a typed token is one of these words."""
        listed = set(map(self._stop_word_key, words))
        if keep_contractions and "n't" in listed:
            listed |= self.contractions
        return lambda token: self._stop_word_key(token) in listed and token not in _ACRONYMS

    def _stop_word_key(self, word: str) -> str:
        return self.lowercase(word).replace("’", "'")

    def default_normalization(self, scheme: str) -> str:
        return "full"

    def rewrites_words(self, scheme: str, normalization: str) -> bool:
        """Whether these settings need an analyser to write the tokens."""
        return False

    def splits_clitics(self, scheme: str) -> bool:
        return False

    def is_clitic(self, token: str) -> bool:
        """Whether a segmentation scheme would write the token so."""
        return False

    def join_clitics(self, tokens: Sequence[str]) -> list[str]:
        return list(tokens)

    def gold_clitics(self, segments: str) -> frozenset[str]:
        """The clitics of a word whose pieces are joined by plus signs, for a comparison with gold data."""
        return frozenset()

    def universal_pos(self, name: str) -> str:
        """Universal Dependencies' name for a part of speech in gold data, if it is known. Otherwise the same name."""
        return name

    def lemma_of(self, word: str, look_up: Callable[[str], str]) -> str:
        """A word's lemma by way of simplemma's dictionary, or "". So does `look_up` answer."""
        return look_up(word)

    def analyzer_name(self, name: str) -> str:
        """Check an analyser's name, and return it as an artefact stores it."""
        if name == SIMPLEMMA:
            from morphemb.languages.generic import check_dictionary

            check_dictionary(self.code)
        elif name != GIVEN:
            raise MorphembError(
                f"There is no analyser {name} for --lang {self.code}. Give simplemma or a trained one's folder."
            )
        return name

    def analyzer_fingerprint(self, name: str) -> str:
        """What identifies the analyser's data: a file's SHA-256, or a package's version."""
        from morphemb.languages.generic import dictionary_version

        return dictionary_version()

    def open_analyzer(self, state: AnalyzerState, scheme: str, normalization: str) -> Analyzer:
        from morphemb.languages.generic import SimplemmaAnalyzer

        self._warn_if_changed(state)
        return SimplemmaAnalyzer(self.code, self.lemma_of)

    def context_folder(self, analyzer: str) -> Path | None:
        """Where the context model for this analyser's candidates is stored, if the language comes with one."""
        return None

    def load_evidence(self, folder: Path, record: dict[str, Any]) -> Evidence:
        raise ValueError(f"no analyser for {self.code} learns from text")

    def _warn_if_changed(self, state: AnalyzerState) -> None:
        if self.analyzer_fingerprint(state.name) != state.fingerprint:
            warn(f"{state.name} has changed since this model was built, so words new to it may get other lemmas.")
