"""What can be set in training and in search, and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, setting, sort_settings

MAX_SENTENCE_TOKENS = 1000


@dataclass(frozen=True)
class Settings(Validated):
    """A translator's network and training. Stored models rely on these defaults, which are the paper's."""

    hidden: int = setting(1024, "Width of the decoder; each direction of the encoder has half.", 2, 8192)
    layers: int = setting(2, "LSTM layers in the encoder, and in the decoder.", 1, 16)
    scaled_attention: bool = setting(False, "Divide attention scores by the square root of hidden.")
    layer_norm: bool = setting(False, "Normalise the encoder's states, and add each upper layer's input to them.")
    lexical_shortcut: bool = setting(False, "Let attention read the source embeddings as well as the states.")
    copy: bool = setting(False, "Learn to carry numbers, rare names and foreign words over from the source.")
    source_dim: int = setting(300, "Width of source embeddings; pretrained vectors bring their own.", 1, 8192)
    target_dim: int = setting(500, "Width of target embeddings; 0 ties them to the output layer.", 0, 8192)
    source_units: str = setting("words", "What the encoder reads.", "words", "composed", "bpe", "characters")
    target_units: str = setting("words", "What the decoder writes.", "words", "bpe")
    lemmas: bool = setting(True, "Give a composed source word a row for its lemma, which needs an analyser.")
    bpe_merges: int = setting(30_000, "Most merges that BPE learns for a side; 0 suits them to the text.", 0, 1_000_000)
    char_kernels: int = setting(1000, "Kernels of the character CNN.", 1, 8192)
    vocabulary_size: int = setting(50_000, "Most units in a side's vocabulary; 0 keeps all.", 0, 10_000_000)
    freeze: bool = setting(False, "Keep the pretrained source vectors fixed.")
    freeze_target: bool = setting(False, "Keep the pretrained target vectors fixed.")
    compose_unseen: bool = setting(False, "In translation, compose a vector for a word that the vectors lack too.")
    dropout: float = setting(0.2, "Dropout between layers and on the attentional output.", 0, 0.95)
    embedding_dropout: float = setting(0.0, "Dropout on both sides' embeddings.", 0, 0.95)
    word_dropout: float = setting(0.0, "Dropout on whole words, on both sides.", 0, 0.95)
    label_smoothing: float = setting(0.0, "The share of each target that is spread over all units.", 0, 0.9)
    optimizer: str = setting("adadelta", "The update rule.", "adadelta", "adam")
    lr: float = setting(1.0, "Learning rate.", 1e-9, 100)
    warmup: int = setting(0, "Steps over which the rate rises from zero.", 0, 1_000_000)
    weight_decay: float = setting(0.0, "Each step shrinks the dense weights by this times the rate.", 0, 10)
    average: bool = setting(False, "Score and keep a running average of the weights.")
    decay: float = setting(0.5, "Multiplies the rate after each epoch once decay starts; 1 keeps it.", 0.01, 1)
    decay_from: int = setting(8, "Decay starts after this epoch, or once dev perplexity rises.", 1, 1_000_000)
    clip: float = setting(5.0, "Largest gradient norm.", 1e-6, 1e9)
    batch_size: int = setting(80, "Sentence pairs in a batch.", 1, 100_000)
    max_length: int = setting(80, "Pairs with more units on a side are left out.", 1, MAX_SENTENCE_TOKENS)
    epochs: int = setting(20, "Passes over the training text.", 1, 1_000_000)
    patience: int = setting(0, "Stop after this many epochs with no better dev score; 0 never does.", 0, 1_000_000)
    minutes: float = setting(0.0, "Stop with the first epoch that ends after this time; 0 never does.", 0, 1e9)
    select_by: str = setting("accuracy", "The dev score that chooses the checkpoint.", "accuracy", "bleu")
    length_penalty: float = setting(0.0, "The length penalty of search, unless it is given another.", 0, 10)
    precision: str = setting("float32", "mixed multiplies in bfloat16 where the hardware can.", "float32", "mixed")
    seed: int = setting(1, "Seeds the weights, the batch order and dropout.", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden % 2:
            raise MorphembError(f"hidden must be even, as each direction of the encoder has half, not {self.hidden}.")
        if self.optimizer == "adam" and self.lr >= 1:
            raise MorphembError(f"Adam cannot learn at a rate of {self.lr}. Set lr too; 0.002 is usual.")


class SettingsKeywords(TypedDict, total=False):
    """The fields of `Settings`, as keywords."""

    hidden: int
    layers: int
    scaled_attention: bool
    layer_norm: bool
    lexical_shortcut: bool
    copy: bool
    source_dim: int
    target_dim: int
    source_units: str
    target_units: str
    lemmas: bool
    bpe_merges: int
    char_kernels: int
    vocabulary_size: int
    freeze: bool
    freeze_target: bool
    compose_unseen: bool
    dropout: float
    embedding_dropout: float
    word_dropout: float
    label_smoothing: float
    optimizer: str
    lr: float
    warmup: int
    weight_decay: float
    average: bool
    decay: float
    decay_from: int
    clip: float
    batch_size: int
    max_length: int
    epochs: int
    patience: int
    minutes: float
    select_by: str
    length_penalty: float
    precision: str
    seed: int


# A resumed run may change these, as they only say when to stop.
STOPPING_SETTINGS = ("epochs", "patience", "minutes")

_SMALL = Settings(
    hidden=256,
    target_dim=300,
    vocabulary_size=0,
    dropout=0.3,
    embedding_dropout=0.3,
    optimizer="adam",
    lr=0.002,
    decay=1.0,
    select_by="bleu",
    precision="mixed",
)
_DEFAULT = replace(
    _SMALL,
    scaled_attention=True,
    layer_norm=True,
    lexical_shortcut=True,
    copy=True,
    source_units="composed",
    target_units="bpe",
    target_dim=0,
    bpe_merges=0,
    word_dropout=0.1,
    label_smoothing=0.1,
    lr=0.003,
    warmup=100,
    weight_decay=0.05,
    average=True,
    length_penalty=1.0,
)
PRESETS = {"default": _DEFAULT, "small": _SMALL, "paper": Settings()}
DEFAULT_PRESET = "default"


@dataclass(frozen=True)
class Search(Validated):
    """How to search for translations."""

    beam: int = setting(5, "Hypotheses kept for each sentence.", 1, 1000)
    length_penalty: float | None = setting(
        None, "Scores are divided by ((5 + length) / 6) to this power.", 0, 10, automatic="the model's"
    )
    exact: bool = setting(False, "Score in float32 and keep the whole beam, which is slower.")
    keep_unknown: bool = setting(False, "Print <unk> instead of copying the source word with the most attention.")
    batch_size: int = setting(256, "Most sentences searched at once; it changes only the speed.", 1, 100_000)
    whole_lines: bool = setting(False, "Split only the lines that are longer than split_at, or than max_length.")
    split_at: int = setting(
        0, "Split a sentence with more units than this; 0 suits the training text.", 0, MAX_SENTENCE_TOKENS
    )


class SearchKeywords(TypedDict, total=False):
    """The fields of `Search`, as keywords."""

    beam: int
    length_penalty: float | None
    exact: bool
    keep_unknown: bool
    batch_size: int
    whole_lines: bool
    split_at: int


def choose_settings(preset: str | None, overrides: Mapping[str, Any], stored: Settings | None = None) -> Settings:
    """The preset, or else a resumed run's own settings, with the overrides."""
    if preset not in (None, *PRESETS):
        raise MorphembError(f"There is no preset {preset!r}. The presets are {', '.join(PRESETS)}.")
    (given,) = sort_settings(overrides, Settings)
    return replace(stored if stored and not preset else PRESETS[preset or DEFAULT_PRESET], **given)
