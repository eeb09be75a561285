"""What can be set in training and in search, and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, declared, setting, sort_settings

MAX_SENTENCE_TOKENS = 1000


@dataclass(frozen=True)
class ModelSettings(Validated):
    """The network, and its dropout."""

    architecture: str = setting(
        "lstm", "The kind of model; transformer brings a recipe of its own.", "lstm", "transformer"
    )
    hidden: int = setting(1024, "Width of the model; each direction of an LSTM encoder has half.", 2, 8192)
    layers: int = setting(2, "Layers in the encoder, and in the decoder.", 1, 16)
    decoder_layers: int = setting(0, "Layers in a Transformer's decoder; 0 takes as many as the encoder has.", 0, 16)
    heads: int = setting(4, "A Transformer's attention heads.", 1, 128)
    feed_forward: int = setting(4, "Width of a Transformer's feed-forward layers, as a multiple of hidden.", 1, 16)
    scaled_attention: bool = setting(False, "Divide an LSTM's attention scores by the square root of hidden.")
    layer_norm: bool = setting(False, "Normalise an LSTM encoder's states, and add each upper layer's input to them.")
    lexical_shortcut: bool = setting(False, "Let attention read the source embeddings as well as the states.")
    lexical_prior: float = setting(0.0, "The weight of each source word's aligned translations in attention.", 0, 10)
    source_dim: int = setting(300, "Width of source embeddings; pretrained vectors bring their own.", 1, 8192)
    target_dim: int = setting(500, "Width of target embeddings; 0 ties them to the output layer.", 0, 8192)
    embedding_scale: float = setting(1.0, "Multiplies a word's or piece's row on its way into an LSTM.", 0.01, 100)
    char_kernels: int = setting(1000, "Kernels of the character CNN.", 1, 8192)
    freeze: bool = setting(False, "Keep the pretrained source vectors fixed.")
    freeze_target: bool = setting(False, "Keep the pretrained target vectors fixed.")
    compose_unseen: bool = setting(False, "In translation, compose a vector for a word that the vectors lack too.")
    dropout: float = setting(0.2, "Dropout on what each layer passes on.", 0, 0.95)
    embedding_dropout: float = setting(0.0, "Dropout on both sides' embeddings.", 0, 0.95)
    word_dropout: float = setting(0.0, "Dropout on whole words, on both sides.", 0, 0.95)


@dataclass(frozen=True)
class DataSettings(Validated):
    """The units that the model reads and writes."""

    source_units: str = setting("words", "What the encoder reads.", "words", "composed", "bpe", "characters")
    target_units: str = setting("words", "What the decoder writes.", "words", "bpe")
    lemmas: bool = setting(True, "Give a composed source word a row for its lemma, which needs an analyser.")
    bpe_merges: int = setting(30_000, "Most merges that BPE learns for a side; 0 suits them to the text.", 0, 1_000_000)
    vocabulary_size: int = setting(50_000, "Most units in a side's vocabulary; 0 keeps all.", 0, 10_000_000)
    vectors_mb: float = setting(0.0, "Shrink the kept source vectors to this size; 0 never does.", 0, 1e6)
    copy: bool = setting(False, "Learn to carry numbers, rare names and foreign words over from the source.")
    max_length: int = setting(80, "Pairs with more units on a side are left out.", 1, MAX_SENTENCE_TOKENS)


@dataclass(frozen=True)
class TrainingSettings(Validated):
    """The objective, the optimiser, the batches, and when to stop."""

    label_smoothing: float = setting(0.0, "The share of each target that is spread over all units.", 0, 0.9)
    bpe_dropout: float = setting(0.0, "The share of target pieces that each epoch splits in two.", 0, 1)
    mono_ratio: float = setting(4.0, "Sentences of --mono-tgt to back-translate for each training pair.", 0.01, 1000)
    optimizer: str = setting("adadelta", "The update rule.", "adadelta", "adam")
    lr: float = setting(1.0, "Learning rate.", 1e-9, 100)
    warmup: int = setting(0, "Steps over which the rate rises from zero.", 0, 1_000_000)
    cooldown: float = setting(0.0, "The last share of the epochs, over which the rate falls to zero.", 0, 1)
    weight_decay: float = setting(0.0, "Each step shrinks the dense weights by this times the rate.", 0, 10)
    average: bool = setting(False, "Score and keep a running average of the weights.")
    decay: float = setting(0.5, "Multiplies the rate after each epoch once decay starts; 1 keeps it.", 0.01, 1)
    decay_from: int = setting(8, "Decay starts after this epoch, or once dev perplexity rises.", 1, 1_000_000)
    clip: float = setting(5.0, "Largest gradient norm.", 1e-6, 1e9)
    batch_size: int = setting(80, "Sentence pairs in a batch.", 1, 100_000)
    batch_tokens: int = setting(
        0, "Target units in a batch, instead of batch_size pairs; 0 counts pairs.", 0, 1_000_000
    )
    epochs: int = setting(20, "Passes over the training text.", 1, 1_000_000)
    patience: int = setting(0, "Stop after this many epochs with no better dev score; 0 never does.", 0, 1_000_000)
    minutes: float = setting(0.0, "Stop with the first epoch that ends after this time; 0 never does.", 0, 1e9)
    select_by: str = setting("accuracy", "The dev score that chooses the checkpoint.", "accuracy", "bleu")
    length_penalty: float = setting(0.0, "The length penalty of search, unless it is given another.", 0, 10)
    precision: str = setting("float32", "mixed multiplies in bfloat16 where the hardware can.", "float32", "mixed")
    cuda_graphs: bool = setting(False, "On a GPU, replay each step as a CUDA graph.")
    seed: int = setting(1, "Seeds the weights, the batch order and dropout.", 0, 2**32 - 1)


@dataclass(frozen=True)
class Settings(TrainingSettings, DataSettings, ModelSettings):
    """A translator's network, units and training. Stored models rely on these defaults, which are the paper's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden % 2:
            raise MorphembError(f"hidden must be even, not {self.hidden}.")
        if self.architecture == "transformer" and self.hidden % self.heads:
            raise MorphembError(f"hidden must be a multiple of the {self.heads} heads, not {self.hidden}.")
        if self.architecture == "lstm" and self.decoder_layers not in (0, self.layers):
            raise MorphembError("An LSTM's decoder has as many layers as its encoder. Leave out decoder_layers.")
        if self.optimizer == "adam" and self.lr >= 1:
            raise MorphembError(f"Adam cannot learn at a rate of {self.lr}. Set lr too; 0.002 is usual.")


class SettingsKeywords(TypedDict, total=False):
    """The fields of `Settings`, as keywords."""

    architecture: str
    hidden: int
    layers: int
    decoder_layers: int
    heads: int
    feed_forward: int
    scaled_attention: bool
    layer_norm: bool
    lexical_shortcut: bool
    lexical_prior: float
    source_dim: int
    target_dim: int
    embedding_scale: float
    char_kernels: int
    freeze: bool
    freeze_target: bool
    compose_unseen: bool
    dropout: float
    embedding_dropout: float
    word_dropout: float
    source_units: str
    target_units: str
    lemmas: bool
    bpe_merges: int
    vocabulary_size: int
    vectors_mb: float
    copy: bool
    max_length: int
    label_smoothing: float
    bpe_dropout: float
    mono_ratio: float
    optimizer: str
    lr: float
    warmup: int
    cooldown: float
    weight_decay: float
    average: bool
    decay: float
    decay_from: int
    clip: float
    batch_size: int
    batch_tokens: int
    epochs: int
    patience: int
    minutes: float
    select_by: str
    length_penalty: float
    precision: str
    cuda_graphs: bool
    seed: int


# A resumed run may change these, as they say when to stop or cannot affect its weights any more.
CHANGEABLE_SETTINGS = ("epochs", "patience", "minutes", "cuda_graphs", "vectors_mb")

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
    lexical_prior=0.7,
    copy=True,
    source_units="composed",
    target_units="bpe",
    target_dim=0,
    bpe_merges=0,
    vectors_mb=50.0,
    word_dropout=0.1,
    label_smoothing=0.1,
    bpe_dropout=0.1,
    lr=0.003,
    warmup=100,
    decay=0.8,
    decay_from=10,
    weight_decay=0.05,
    average=True,
    length_penalty=1.0,
)
# The same network as `small`, since both scales fold into its weights. With them attention does not saturate, and the
# first epochs are not spent on growing the embeddings.
_STEADY = replace(
    _SMALL,
    scaled_attention=True,
    embedding_scale=6.0,
    dropout=0.25,
    embedding_dropout=0.25,
    lr=0.004,
    warmup=100,
    cooldown=0.5,
    average=True,
    epochs=8,
)
PRESETS = {"default": _DEFAULT, "small": _SMALL, "steady": _STEADY, "paper": Settings()}
DEFAULT_PRESET = "default"
# What a Transformer changes in any preset. The units, and so the kind of source embedding, stay the preset's.
TRANSFORMER: SettingsKeywords = {
    "architecture": "transformer",
    "hidden": 256,
    "layers": 3,
    "decoder_layers": 0,
    "feed_forward": 2,
    "lexical_shortcut": True,
    "target_dim": 0,
    "dropout": 0.2,
    "embedding_dropout": 0.2,
    "word_dropout": 0.1,
    "label_smoothing": 0.1,
    "optimizer": "adam",
    "lr": 0.003,
    "warmup": 300,
    "cooldown": 0.7,
    "decay": 1.0,
    "weight_decay": 0.05,
    "average": True,
    "clip": 1.0,
    "batch_tokens": 800,
    "length_penalty": 1.0,
}
# What `continue_from` changes in a translator's settings. The rates are absolute, so that adapting twice is no slower.
ADAPTING: dict[str, Any] = {
    "epochs": 10,
    "batch_size": 32,
    "batch_tokens": 0,
    "warmup": 20,
    "cooldown": 0.5,
    "decay": 1.0,
    "patience": 0,
    "minutes": 0.0,
    # The dev set is often a few dozen pairs, on which BLEU would choose an epoch by chance.
    "select_by": "accuracy",
}
ADAPTING_RATES = {"adam": 0.0005, "adadelta": 0.5}
_ADAPTABLE = {"dropout", "embedding_dropout", "word_dropout", "max_length"}


@dataclass(frozen=True)
class Search(Validated):
    """How to search for translations."""

    beam: int = setting(5, "Hypotheses kept for each sentence.", 1, 1000)
    length_penalty: float | None = setting(
        None, "Scores are divided by ((5 + length) / 6) to this power.", 0, 10, automatic="the model's"
    )
    exact: bool = setting(False, "Score in float32 and keep the whole beam, which is slower.")
    keep_unknown: bool = setting(False, "Print <unk> instead of copying the source word with the most attention.")
    allow_loops: bool = setting(False, "Let a translation repeat a phrase straight away, though its source does not.")
    new_word_penalty: float = setting(3.0, "The cost of a word that no training target has, or is doubled.", 0, 100)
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
    allow_loops: bool
    new_word_penalty: float
    batch_size: int
    whole_lines: bool
    split_at: int


def choose_settings(preset: str | None, overrides: Mapping[str, Any], stored: Settings | None = None) -> Settings:
    """The preset, or else a resumed run's own settings, with the overrides."""
    if preset not in (None, *PRESETS):
        raise MorphembError(f"There is no preset {preset!r}. The presets are {', '.join(PRESETS)}.")
    (given,) = sort_settings(overrides, Settings)
    if stored and not preset:
        return replace(stored, **_counting_pairs(given))
    base = PRESETS[preset or DEFAULT_PRESET]
    if given.get("architecture") == "transformer":
        base = replace(base, **TRANSFORMER)
    return replace(base, **_counting_pairs(given))


def adapting_settings(earlier: Settings, overrides: Mapping[str, Any]) -> Settings:
    """A trained translator's settings, with a gentler schedule for new text, and then the overrides."""
    (given,) = sort_settings(overrides, Settings)
    fixed = {item.name for kind in (ModelSettings, DataSettings) for item in declared(kind)} - _ADAPTABLE
    # The character CNN's weights are scaled for its optimiser.
    fixed |= {"optimizer"} if earlier.source_units == "characters" else set()
    for name in sorted(fixed.intersection(given)):
        if given[name] != (own := getattr(earlier, name)):
            raise MorphembError(f"The translator to continue from has {name}={own}, which cannot change. Leave it out.")
    return replace(replace(earlier, **ADAPTING, lr=ADAPTING_RATES[earlier.optimizer]), **_counting_pairs(given))


def _counting_pairs(given: Mapping[str, Any]) -> dict[str, Any]:
    """A batch_size that is asked for applies even where batches would be counted in tokens."""
    return {**({"batch_tokens": 0} if "batch_size" in given else {}), **given}
