import numpy as np
import pytest
import torch

import nmt
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.data.batches import NumberedPairs
from nmt.data.vocabulary import UnitVocabulary
from nmt.models.catalog import make_model
from nmt.models.embeddings.composed import learn_rows
from nmt.models.embeddings.source import Sources
from nmt.ops.mode import Mode
from nmt.settings import Settings
from nmt.training.loss import Batch

ARABIC = ["كتاب", "قلم", "بيت", "باب", "شمس", "قمر", "بحر", "جبل"]
ENGLISH = ["book", "pen", "house", "door", "sun", "moon", "sea", "mountain"]
EAGER = {"hidden": 32, "layers": 1, "source_dim": 32, "target_dim": 32, "epochs": 10, "select_by": "accuracy"}
EAGER |= {
    "preset": "small",
    "scaled_attention": True,
    "dropout": 0,
    "embedding_dropout": 0,
    "decay": 0.9,
    "decay_from": 1,
}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """These models are so small that threads only wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def random_model():
    """Weights large enough for every part of the model to matter."""

    def build(target_words=8, scale=5, **settings):
        settings = Settings(**{"hidden": 8, "source_dim": 5, "target_dim": 6, "char_kernels": 7, **settings})
        source = UnitVocabulary.most_frequent(ARABIC if settings.source_units == "characters" else [ARABIC], 0)
        if settings.source_units == "composed":
            source = learn_rows([ARABIC, ARABIC[:4] * 2, ["باباب", "قمران", "قمرها"]], {}, 0)
        target = UnitVocabulary([*ENGLISH, *map(str, range(target_words))][:target_words])
        model = make_model(settings, source, target, None)
        model.initialize(torch.Generator().manual_seed(settings.seed))
        for name, weight in model.named_parameters():
            if settings.architecture == "lstm" or name.startswith(("source.", "target.", "output.")):
                weight.data *= scale
            else:
                weight.data *= torch.linspace(1, 2.5, weight.shape[-1])
        model.target_vocabulary = target
        return model

    return build


@pytest.fixture(scope="session")
def batch_of():
    """Sentences as the tensors that a model from `random_model` reads."""

    def make(model, sources, targets, reshape=lambda *sides: sides):
        pairs = NumberedPairs.of(sources, targets, model.target_vocabulary)
        numbers, wanted = (torch.from_numpy(side).to(model.device) for side in reshape(*pairs.matrices()))
        return Batch(Sources(model.source.describe(pairs.source_units), numbers), wanted)

    return make


@pytest.fixture(scope="session")
def embedded():
    def embed(translator, units):
        source = translator.model.source
        with torch.no_grad():
            return source(source.describe(units), torch.arange(len(units)), Mode()).numpy()

    return embed


@pytest.fixture(scope="session")
def random_sentences():
    """Sources and targets of unrelated lengths, with a word on each side that no vocabulary has."""

    def draw(count, seed=0, longest=7):
        random = np.random.default_rng(seed)
        return [
            [random.choice(words, random.integers(1, longest + 1)).tolist() for _ in range(count)]
            for words in ([*ARABIC, "ظ" * 40], [*ENGLISH, "unseen"])
        ]

    return draw


@pytest.fixture(scope="session")
def toy_text():
    """Lines of a language pair that translates word for word."""

    def draw(count, seed=0, longest=3):
        random = np.random.default_rng(seed)
        sentences = [random.permutation(len(ARABIC))[: random.integers(1, longest + 1)] for _ in range(count)]
        return tuple([" ".join(words[i] for i in sentence) for sentence in sentences] for words in (ARABIC, ENGLISH))

    return draw


@pytest.fixture(scope="session")
def train_toy(toy_text):
    def run(folder, text=None, **options):
        small = {"hidden": 16, "epochs": 2, "batch_size": 16, "lr": 0.02, "threads": 1, "precision": "float32"}
        widths = {"source_dim": 8, "target_dim": 8, "preset": "small", "scaled_attention": True}
        return nmt.train(
            toy_text(64) if text is None else text, toy_text(8, seed=1), folder, **{**small, **widths, **options}
        )

    return run


@pytest.fixture(scope="session")
def toy_vectors():
    """Vectors for all source words but the last, and for a synonym of the first that no text has."""
    words = [*ARABIC[:-1], "مجلد"]
    matrix = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    matrix[-1] = matrix[0]
    return Vectors(words, np.ones(len(words)), matrix, pipeline=Pipeline(), model="word2vec", settings={})


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, train_toy, toy_text):
    """The folder of a translator that has learnt the toy pair."""
    folder = tmp_path_factory.mktemp("toy") / "model"
    train_toy(folder, toy_text(400), **EAGER)
    return folder


@pytest.fixture(scope="session")
def recipe():
    """What the default preset adds to the model."""
    switches = dict.fromkeys(["scaled_attention", "layer_norm", "lexical_shortcut"], True)
    return {**switches, "source_units": "composed", "target_dim": 0}


@pytest.fixture(scope="session")
def eager():
    """Settings that learn the toy pair in a second."""
    return EAGER
