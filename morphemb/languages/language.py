"""What a language decides. The base class serves any language that has no folder of its own."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from morphemb.languages.scripts import RIGHT_TO_LEFT, count_scripts, scripts_of

SIMPLEMMA = "simplemma"
# Not an analyser: the lemmas came with the text.
GIVEN = "given"
UNSEGMENTED = "D0"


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

    def standardize(self, text: str) -> str:
        """Reduce the ways of encoding a letter to one. The analyser reads the result."""
        return text

    def lowercase(self, text: str) -> str:
        # str.lower() turns İ into i and a combining dot.
        return text.replace("İ", "i").lower()

    def fold(self, text: str) -> str:
        """The text without the differences that a comparison with gold lemmas ignores."""
        return text.casefold()

    def splits_clitics(self, scheme: str) -> bool:
        return False

    def is_clitic(self, token: str) -> bool:
        """Whether a segmentation scheme would write the token so."""
        return False

    def join_clitics(self, tokens: Sequence[str]) -> list[str]:
        return list(tokens)
