"""What can be set in training and in search, and the presets. The command line makes its options from these fields."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from morphemb.io.lines import read_lines
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import StrPath

MAX_SENTENCE_TOKENS = 1000
_TYPES: dict[object, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "true or false"),
    str: (str, "text"),
}


def _setting(default: Any, summary: str, *allowed: Any) -> Any:
    """`allowed` is the lowest and highest number, or the choices of text."""
    return field(default=default, metadata={"summary": summary, "allowed": allowed})


def _check_fields(settings: Any) -> None:
    for item in fields(settings):
        value, allowed = getattr(settings, item.name), item.metadata["allowed"]
        accepted, description = _TYPES[item.type]
        if not isinstance(value, accepted) or isinstance(value, bool) != (item.type is bool):
            raise MorphembError(f"{item.name} must be {description}, not {value!r}.")
        if item.type is str and value not in allowed:
            raise MorphembError(f"{item.name} must be one of {', '.join(allowed)}, not {value!r}.")
        if item.type in (int, float):
            check_range(item.name, value, *allowed)
            # NumPy's numbers cannot be written as JSON.
            object.__setattr__(settings, item.name, int(value) if item.type is int else float(value))


@dataclass(frozen=True)
class Settings:
    """A translator's design and training. Stored models rely on these defaults, which are the paper's."""

    hidden: int = _setting(1024, "Width of the decoder; each direction of the encoder has half.", 2, 8192)
    layers: int = _setting(2, "LSTM layers in the encoder, and in the decoder.", 1, 16)
    scaled_attention: bool = _setting(False, "Divide attention scores by the root of hidden, lest they saturate.")
    layer_norm: bool = _setting(False, "Normalise the encoder's states, and add each upper layer's input to them.")
    lexical_shortcut: bool = _setting(False, "Let attention read the source embeddings as well as the states.")
    copy: bool = _setting(False, "Learn to carry numbers, rare names and foreign words over from the source.")
    source_dim: int = _setting(300, "Width of source embeddings; pretrained vectors bring their own.", 1, 8192)
    target_dim: int = _setting(500, "Width of target embeddings; 0 ties them to the output layer.", 0, 8192)
    source_units: str = _setting("words", "What the encoder reads.", "words", "composed", "bpe", "characters")
    target_units: str = _setting("words", "What the decoder writes.", "words", "bpe")
    bpe_merges: int = _setting(
        30_000, "Most merges that BPE learns for a side; 0 suits them to the text.", 0, 1_000_000
    )
    char_kernels: int = _setting(1000, "Kernels of the character CNN.", 1, 8192)
    vocabulary_size: int = _setting(50_000, "Most units in a side's vocabulary; 0 keeps all.", 0, 10_000_000)
    freeze: bool = _setting(False, "Keep the pretrained source embeddings fixed.")
    freeze_target: bool = _setting(False, "Keep the pretrained target embeddings fixed.")
    compose_unseen: bool = _setting(False, "In translation, compose a vector for a word that the vectors lack too.")
    dropout: float = _setting(0.2, "Dropout between layers and on the attentional output.", 0, 0.95)
    embedding_dropout: float = _setting(0.0, "Dropout on both sides' embeddings.", 0, 0.95)
    word_dropout: float = _setting(0.0, "Dropout on whole words, on both sides.", 0, 0.95)
    label_smoothing: float = _setting(0.0, "The share of each target that is spread over all units.", 0, 0.9)
    optimizer: str = _setting("adadelta", "The update rule.", "adadelta", "adam")
    lr: float = _setting(1.0, "Learning rate.", 1e-9, 100)
    warmup: int = _setting(0, "Steps over which the rate rises from zero.", 0, 1_000_000)
    weight_decay: float = _setting(0.0, "Each step shrinks the dense weights by this times the rate.", 0, 10)
    average: bool = _setting(False, "Score and keep a running average of the weights.")
    decay: float = _setting(0.5, "Multiplies the rate after each epoch once decay starts; 1 keeps it.", 0.01, 1)
    decay_from: int = _setting(8, "Decay starts after this epoch, or once dev perplexity rises.", 1, 1_000_000)
    clip: float = _setting(5.0, "Largest gradient norm.", 1e-6, 1e9)
    batch_size: int = _setting(80, "Sentence pairs in a batch.", 1, 100_000)
    max_length: int = _setting(80, "Pairs with more units on a side are left out.", 1, MAX_SENTENCE_TOKENS)
    epochs: int = _setting(20, "Passes over the training text.", 1, 1_000_000)
    patience: int = _setting(0, "Stop after this many epochs with no better dev score; 0 never does.", 0, 1_000_000)
    minutes: float = _setting(0.0, "Stop with the first epoch that ends after this time; 0 never does.", 0, 1e9)
    select_by: str = _setting("accuracy", "The dev score that chooses the checkpoint.", "accuracy", "bleu")
    length_penalty: float = _setting(0.0, "The length penalty of search, unless it is given another.", 0, 10)
    precision: str = _setting("float32", "mixed multiplies in bfloat16 where the hardware can.", "float32", "mixed")
    seed: int = _setting(1, "Seeds the weights, the batch order and dropout.", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        _check_fields(self)
        if self.hidden % 2:
            raise MorphembError(f"hidden must be even, as each direction of the encoder has half, not {self.hidden}.")
        if self.optimizer == "adam" and self.lr >= 1:
            raise MorphembError(f"Adam cannot learn at a rate of {self.lr}. Set lr too; 0.002 is usual.")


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
class Search:
    """How to search for translations."""

    beam: int = _setting(5, "Hypotheses kept for each sentence.", 1, 1000)
    length_penalty: float = _setting(0.0, "Scores are divided by ((5 + length) / 6) to this power.", 0, 10)
    exact: bool = _setting(False, "Score in float32 and keep the whole beam, which is slower.")
    keep_unknown: bool = _setting(False, "Print <unk> instead of copying the source word with the most attention.")
    batch_size: int = _setting(256, "Most sentences searched at once; it changes only the speed.", 1, 100_000)
    split_at: int = _setting(
        0, "Split a line with more units than this; 0 takes the model's max_length.", 0, MAX_SENTENCE_TOKENS
    )

    def __post_init__(self) -> None:
        _check_fields(self)


def check_names(kind: type[Settings] | type[Search], values: Mapping[str, Any]) -> None:
    names = [item.name for item in fields(kind)]
    for name in sorted(values.keys() - names):
        close = difflib.get_close_matches(name, names, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(names)}."
        raise MorphembError(f"There is no setting {name!r}. {hint}")


def read_config(path: StrPath) -> dict[str, Any]:
    """A TOML file's settings, and perhaps a preset. Keys may be spelt as options are."""
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        example = 'Write lines such as hidden = 512 and optimizer = "adam".'
        raise MorphembError(f"{path} is not TOML: {error}. {example}") from error
    return {key.replace("-", "_"): value for key, value in table.items()}


def choose_settings(preset: str | None, overrides: Mapping[str, Any], stored: Settings | None = None) -> Settings:
    """The preset, or else a resumed run's own settings, with the overrides."""
    if preset not in (None, *PRESETS):
        raise MorphembError(f"There is no preset {preset!r}. The presets are {', '.join(PRESETS)}.")
    check_names(Settings, overrides)
    return replace(stored if stored and not preset else PRESETS[preset or DEFAULT_PRESET], **overrides)
