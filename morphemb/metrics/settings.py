"""The settings of the metrics. This module is light, so that `--help` is quick."""

from dataclasses import dataclass

from morphemb.runtime.settings import Validated, setting

BOOTSTRAP_SAMPLES = 1000
_SHUFFLES = 10_000
_SEEDS = (0, 2**63 - 1)


@dataclass(frozen=True)
class SimilaritySettings(Validated):
    oov: str = setting(
        "compose",
        "An unseen word gets a zero vector, or one composed from its n-grams or lemma where the model can.",
        "zero",
        "compose",
    )
    resamples: int = setting(BOOTSTRAP_SAMPLES, "Bootstrap samples.", 100, 1_000_000)
    seed: int = setting(1, "The bootstrap's seed.", *_SEEDS)


@dataclass(frozen=True)
class DrawSettings(Validated):
    """The defaults are those of Alqaisi and O'Keefe (2019)."""

    top: int = setting(3000, "How many of the most frequent words are drawn from.", 1, 10**9)
    draws: int = setting(10, "Draws to make.", 2, 100_000)
    size: int = setting(500, "Words in a draw.", 1, 10**9, flag="draw_size")
    seed: int = setting(1, "The draws' seed.", *_SEEDS)


@dataclass(frozen=True)
class BleuSettings(Validated):
    multi_bleu: bool = setting(
        False, "Score as Moses's multi-bleu.perl does: take the text as tokenised, and do not smooth."
    )
    lowercase: bool = setting(False, "Lower-case translations and references.")
    # sacrebleu's other tokenisers download a model or need more packages.
    tokenize: str | None = setting(
        None, "sacrebleu's tokeniser.", "13a", "intl", "char", "zh", "none", automatic="13a; none with --multi-bleu"
    )


@dataclass(frozen=True)
class SignificanceSettings(Validated):
    test: str = setting("randomization", "The significance test.", "randomization", "bootstrap")
    samples: int | None = setting(
        None, "Shuffles or resamples.", 1, 1_000_000, automatic=f"{_SHUFFLES}; {BOOTSTRAP_SAMPLES} for bootstrap"
    )
    seed: int = setting(1, "The test's seed.", *_SEEDS)

    @property
    def sample_count(self) -> int:
        return self.samples or (BOOTSTRAP_SAMPLES if self.test == "bootstrap" else _SHUFFLES)


@dataclass(frozen=True)
class SentenceSettings(Validated):
    """Which sentences are scored or listed. The ratio is that of Shapiro and Duh (2018)."""

    rare_variants: bool = setting(False, "Score only sentences with a rare form of a frequent lemma.")
    ratio: float = setting(50.0, "A rare form's lemma is over this many times as frequent as the form.", 1, 1_000_000)
    gains: int = setting(0, "List each system's N largest gains over the first.", 0, 2**31, metavar="N")
