"""Losses and gradients against plain autograd, on a CPU's path and on the padded one that a GPU takes."""

import numpy as np
import pytest
import torch
from oracles.translator import plain_translator
from torch.nn.functional import cross_entropy

from nmt import cpu
from nmt.data.vocabulary import END
from nmt.ops.mode import Mode
from nmt.ops.products import PackedWeight, QuantizedWeight, linear, weight_gradient
from nmt.training import loss
from nmt.training.graphs import in_usual_shape
from nmt.training.loss import Objective, learn, score


class RecordingMode(Mode):
    """Keeps the dropout masks, in the order drawn."""

    def __init__(self, dtype, padded=False):
        super().__init__(dtype, torch.Generator().manual_seed(0), padded)
        object.__setattr__(self, "masks", [])

    def mask(self, shape, rate, like):
        self.masks.append(super().mask(shape, rate, like))
        return self.masks[-1]


def rows_by_step(lengths):
    """{(sentence, position): row}, with all first positions first."""
    order = sorted(range(len(lengths)), key=lambda sentence: -lengths[sentence])
    places = [(sentence, step) for step in range(max(lengths)) for sentence in order if step < lengths[sentence]]
    return {place: row for row, place in enumerate(places)}


def plain_loss_and_gradients(model, sources, targets, masks, smoothing):
    *encoder_masks, target_mask, decoder_masks = [mask for mask in masks if mask is not None] or [None, None]
    by_target = sorted(range(len(targets)), key=lambda index: -len(targets[index]))
    places = [(sentence, place) for sentence, index in enumerate(by_target) for place in range(len(sources[index]))]
    source_rows = {place: row for row, place in enumerate(places)}
    target_rows = rows_by_step([len(targets[index]) + 1 for index in by_target])

    def drop(place, position, values):
        part, layer = place
        if decoder_masks is None:
            return values
        mask = {"encoder": encoder_masks, "target": [target_mask], "decoder": decoder_masks}[part][layer]
        return values * mask[(source_rows if part == "encoder" else target_rows)[sentence, position]]

    plain, loss, smoothed = plain_translator(model, drop), 0, 0
    for sentence, index in enumerate(by_target):  # noqa: B007
        units = model.target_vocabulary.numbers(targets[index]).tolist()
        predicted = plain.predict(sources[index], units)[0], torch.tensor([*units, END])
        loss += cross_entropy(*predicted, reduction="sum")
        smoothed += cross_entropy(*predicted, reduction="sum", label_smoothing=smoothing)
    (smoothed / len(sources)).backward()
    return loss.item(), {name: weight.grad for name, weight in plain.weights.items()}


@pytest.fixture
def assert_agrees(batch_of):
    def check(model, sources, targets, dtype, tolerance, smoothing=0.0, padded=False):
        mode, batch = RecordingMode(dtype, padded), batch_of(model, sources, targets, *[in_usual_shape] * padded)
        found = learn(model, batch, Objective(1 / len(sources), smoothing), mode)
        expected_loss, expected = plain_loss_and_gradients(model, sources, targets, mode.masks, smoothing)
        assert found.item() == pytest.approx(expected_loss, rel=tolerance)
        for name, weight in model.named_parameters():
            wanted = torch.zeros_like(weight) if expected[name] is None else expected[name]
            assert (weight.grad.to_dense() - wanted).norm() <= tolerance * wanted.norm(), name

    return check


@pytest.fixture
def no_row_dropout(monkeypatch):
    monkeypatch.setattr("nmt.models.embeddings.composed._ROW_DROPOUT", 0)


@pytest.fixture(params=[False, True], ids=["torch", "onednn"])
def either_product(request, monkeypatch):
    """oneDNN's route is taken with AVX-512, and works without it."""
    if request.param and not cpu.has_onednn():
        pytest.skip("needs oneDNN on x86")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512" if request.param else "AVX2")


@pytest.mark.parametrize("dropout", [0.0, 0.3])
@pytest.mark.parametrize(("layers", "units"), [(1, "words"), (2, "words"), (3, "words"), (2, "characters")])
def test_the_lstm_equals_plain_autograd(random_model, random_sentences, assert_agrees, layers, units, dropout):
    model = random_model(layers=layers, source_units=units, dropout=dropout, embedding_dropout=dropout).double()
    assert_agrees(model, *random_sentences(6, seed=layers), torch.float64, 1e-10)


@pytest.mark.parametrize("target_dim", [0, 6])
def test_the_default_recipe(random_model, random_sentences, assert_agrees, recipe, no_row_dropout, target_dim):
    model = random_model(**{**recipe, "target_dim": target_dim}, embedding_dropout=0.2)
    assert_agrees(model.double(), *random_sentences(6), torch.float64, 1e-6, smoothing=0.1)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("units", ["characters", "composed", "words"])
@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
def test_each_model_with_each_embedding(
    random_model, random_sentences, assert_agrees, no_row_dropout, architecture, units, padded
):
    kind = {"architecture": architecture, "source_units": units, "decoder_layers": int(architecture == "transformer")}
    ours = {"lexical_shortcut": True, "target_dim": 0} if units == "composed" else {}
    model = random_model(**kind, **ours, heads=2, dropout=0.0)
    assert_agrees(model.double(), *random_sentences(5), torch.float64, 1e-6, 0.1, padded)


@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
@pytest.mark.parametrize(("sentences", "longest"), [(1, 1), (1, 5), (19, 1)])
def test_smallest_batches(random_model, random_sentences, assert_agrees, architecture, sentences, longest):
    model = random_model(architecture=architecture, dropout=0.0, scaled_attention=True).double()
    sources, targets = random_sentences(sentences, longest=longest)
    if architecture == "transformer":
        # Attention to a single position has no gradient but for rounding.
        sources[0] += ["قلم"]
    assert_agrees(model, sources, targets, torch.float64, 1e-9)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.bfloat16, 0.05)])
def test_the_fast_products_in_several_chunks(
    random_model, random_sentences, assert_agrees, monkeypatch, either_product, dtype, tolerance
):
    if dtype == torch.bfloat16 and not cpu.cpu_has_bfloat16():
        # Without its instructions, torch's own slow products still check the types.
        monkeypatch.setattr(cpu, "has_onednn", lambda: False)
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    monkeypatch.setattr(loss, "_CHUNK_BYTES", 0)
    monkeypatch.setattr(loss, "_FEWEST_CHUNK_ROWS", 20)
    model = random_model(hidden=32, target_words=100, scale=3, dropout=0.2, embedding_dropout=0.1)
    assert_agrees(model, *random_sentences(18), dtype, tolerance)
    transformer = random_model(architecture="transformer", hidden=32, layers=1, dropout=0.0)
    assert_agrees(transformer, *random_sentences(4), dtype, 3 * tolerance)


def test_a_large_batch_in_parts(random_model, random_sentences, batch_of, monkeypatch):
    whole, parts = (random_model(dropout=0.0).double() for _ in range(2))
    batch, mode = batch_of(whole, *random_sentences(11)), Mode(torch.float64, torch.Generator())
    expected = learn(whole, batch, Objective(0.1), mode)
    monkeypatch.setattr(loss, "_CPU_PART_VALUES", 250)
    monkeypatch.setattr(loss, "_GRADIENT_BLOCK_ROWS", 4)
    torch.testing.assert_close(learn(parts, batch, Objective(0.1), mode), expected)
    for first, second in zip(whole.parameters(), parts.parameters(), strict=True):
        torch.testing.assert_close(first.grad.to_dense(), second.grad.to_dense())


@pytest.mark.parametrize("padded", [False, True])
def test_dev_loss_and_accuracy(random_model, random_sentences, batch_of, padded):
    model, (sources, targets) = random_model().double(), random_sentences(12)
    plain, total, correct = plain_translator(model), 0, 0
    for source, target in zip(sources, targets, strict=True):
        units = model.target_vocabulary.numbers(target).tolist()
        total -= plain.log_probability(source, units).item()
        correct += (plain.predict(source, units)[0].argmax(1) == torch.tensor([*units, 1])).sum().item()
    assert correct > 0
    found = score(model, batch_of(model, sources, targets), Mode(torch.float64, padded=padded))
    assert found.tolist() == pytest.approx([total, correct])


def test_dropout_keeps_the_mean():
    mask = Mode(torch.float32, torch.Generator().manual_seed(0)).mask((300, 301), 0.3, torch.zeros(1))
    assert (mask == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert mask.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rows", [1, 8, 17, 130])
def test_products_equal_numpy(either_product, rows):
    random = np.random.default_rng(rows)
    inputs, weight, bias, other = (random.uniform(-1, 1, shape) for shape in [(rows, 33), (33, 70), 70, (rows, 5)])
    x, w, b, y = (torch.from_numpy(array).float() for array in (inputs, weight, bias, other))
    assert np.allclose(PackedWeight(w)(x), inputs @ weight, atol=1e-5)
    assert np.allclose(linear(x, w, x.dtype), inputs @ weight, atol=1e-5)
    assert np.allclose(weight_gradient(x, y), inputs.T @ other, atol=1e-5)
    if cpu.has_onednn():
        assert np.allclose(QuantizedWeight(w, b, 2, 8)(2 * x), 2 * inputs @ weight + bias, atol=0.2)
        # The largest values, at which a 16-bit sum could saturate.
        assert np.allclose(QuantizedWeight(torch.ones(33, 70), b, 1, 8)(torch.ones(rows, 33)), 33 + bias, atol=1e-3)
