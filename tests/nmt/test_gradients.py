"""The hand-written passes against plain autograd."""

import numpy as np
import pytest
import torch
from oracles.translator import PlainTranslator
from torch.nn.functional import cross_entropy

from nmt import output
from nmt.passes import Mode
from nmt.products import PackedWeight, QuantizedWeight, project, uses_onednn, weight_gradient
from nmt.vocabulary import END


class RecordingMode(Mode):
    """Keeps the dropout masks, in the order drawn."""

    def __init__(self, dtype):
        super().__init__(dtype, torch.Generator().manual_seed(0))
        object.__setattr__(self, "masks", [])

    def mask(self, shape, rate, like):
        self.masks.append(super().mask(shape, rate, like))
        return self.masks[-1]


def packed_rows(lengths):
    """{(sentence, position): row}, for sentences that are packed longest first."""
    order = sorted(range(len(lengths)), key=lambda sentence: -lengths[sentence])
    places = [(sentence, step) for step in range(max(lengths)) for sentence in order if step < lengths[sentence]]
    return {place: row for row, place in enumerate(places)}


def plain_loss_and_gradients(network, sources, targets, masks):
    *encoder_masks, target_mask, decoder_masks = [mask for mask in masks if mask is not None] or [None, None]
    by_target = sorted(range(len(targets)), key=lambda index: -len(targets[index]))
    source_rows = packed_rows([len(sources[index]) for index in by_target])
    target_rows = packed_rows([len(targets[index]) + 1 for index in by_target])

    def drop(place, position, values):
        part, layer = place
        if decoder_masks is None:
            return values
        mask = {"encoder": encoder_masks, "target": [target_mask], "decoder": decoder_masks}[part][layer]
        return values * mask[(source_rows if part == "encoder" else target_rows)[sentence, position]]

    plain, loss, smoothed = PlainTranslator(network, drop), 0, 0
    for sentence, index in enumerate(by_target):  # noqa: B007
        units = network.target_vocabulary.numbers(targets[index]).tolist()
        predicted = plain.predict(sources[index], units)[0], torch.tensor([*units, END])
        loss += cross_entropy(*predicted, reduction="sum")
        smoothed += cross_entropy(*predicted, reduction="sum", label_smoothing=network.settings.label_smoothing)
    (smoothed / len(sources)).backward()
    return loss.item(), {name: weight.grad for name, weight in plain.weights.items()}


def assert_agrees(network, sources, targets, dtype, tolerance):
    mode = RecordingMode(dtype)
    loss = network.learn(sources, targets, mode)
    expected_loss, expected = plain_loss_and_gradients(network, sources, targets, mode.masks)
    assert loss.item() == pytest.approx(expected_loss, rel=tolerance)
    for name, weight in network.named_parameters():
        wanted = torch.zeros_like(weight) if expected[name] is None else expected[name]
        assert (weight.grad.to_dense() - wanted).norm() <= tolerance * wanted.norm(), name


@pytest.mark.parametrize("dropout", [0.0, 0.3])
@pytest.mark.parametrize(("layers", "units"), [(1, "words"), (2, "words"), (3, "words"), (2, "characters")])
def test_loss_and_gradients_equal_plain_autograd(random_network, random_sentences, layers, units, dropout):
    network = random_network(layers=layers, source_units=units, dropout=dropout, embedding_dropout=dropout).double()
    assert_agrees(network, *random_sentences(6, seed=layers), torch.float64, 1e-10)


@pytest.mark.parametrize("target_dim", [0, 6])
def test_the_default_recipe_equals_plain_autograd(random_network, random_sentences, recipe, monkeypatch, target_dim):
    monkeypatch.setattr("nmt.composed._ROW_DROPOUT", 0)
    network = random_network(**{**recipe, "target_dim": target_dim}, embedding_dropout=0.2, label_smoothing=0.1)
    assert_agrees(network.double(), *random_sentences(6), torch.float64, 1e-6)


@pytest.mark.parametrize(("sentences", "longest"), [(1, 1), (1, 5), (19, 1)])
def test_smallest_batches_and_sentences(random_network, random_sentences, sentences, longest):
    network = random_network(dropout=0.0, scaled_attention=True).double()
    assert_agrees(network, *random_sentences(sentences, longest=longest), torch.float64, 1e-10)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.bfloat16, 0.04)])
def test_the_fast_products_in_several_chunks(random_network, random_sentences, monkeypatch, dtype, tolerance):
    if dtype == torch.bfloat16 and uses_onednn(torch.zeros(1)) and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("needs bfloat16")
    monkeypatch.setattr(output, "_CHUNK_BYTES", 0)
    monkeypatch.setattr(output, "_FEWEST_CHUNK_ROWS", 20)
    network = random_network(hidden=32, target_words=100, scale=3, dropout=0.2, embedding_dropout=0.1)
    assert_agrees(network, *random_sentences(18), dtype, tolerance)


def test_a_large_batch_in_parts(random_network, random_sentences, monkeypatch):
    whole, parts = (random_network(dropout=0.0).double() for _ in range(2))
    batch, mode = random_sentences(11), Mode(torch.float64, torch.Generator())
    loss = whole.learn(*batch, mode)
    monkeypatch.setattr("nmt.network._CPU_PART_VALUES", 250)
    monkeypatch.setattr(output, "_GRADIENT_BLOCK_ROWS", 4)
    torch.testing.assert_close(parts.learn(*batch, mode), loss)
    for first, second in zip(whole.parameters(), parts.parameters(), strict=True):
        torch.testing.assert_close(first.grad.to_dense(), second.grad.to_dense())


def test_dev_loss_and_accuracy(random_network, random_sentences):
    network, (sources, targets) = random_network().double(), random_sentences(12)
    plain, loss, correct = PlainTranslator(network), 0, 0
    for source, target in zip(sources, targets, strict=True):
        units = network.target_vocabulary.numbers(target).tolist()
        loss -= plain.log_probability(source, units).item()
        correct += (plain.predict(source, units)[0].argmax(1) == torch.tensor([*units, 1])).sum().item()
    assert correct > 0
    assert network.score(sources, targets, Mode(torch.float64)) == (pytest.approx(loss), correct)


def test_dropout_keeps_the_mean():
    mask = Mode(torch.float32, torch.Generator().manual_seed(0)).mask((300, 301), 0.3, torch.zeros(1))
    assert (mask == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert mask.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rows", [1, 8, 17, 130])
def test_products_equal_numpy(rows):
    random = np.random.default_rng(rows)
    inputs, weight, bias, other = (random.uniform(-1, 1, shape) for shape in [(rows, 33), (33, 70), 70, (rows, 5)])
    x, w, b, y = (torch.from_numpy(array).float() for array in (inputs, weight, bias, other))
    packed = PackedWeight(w, torch.float32, b)
    packed(torch.full((200, 33), torch.nan))
    assert np.allclose(packed(x[:, :10], x[:, 10:]), inputs @ weight + bias, atol=1e-5)
    assert np.allclose(project(x, w, torch.float32), inputs @ weight, atol=1e-5)
    assert np.allclose(weight_gradient(x, y, torch.float32), inputs.T @ other, atol=1e-5)
    if uses_onednn(w):
        assert np.allclose(QuantizedWeight(w, b, 8)(x), inputs @ weight + bias, atol=0.1)
        # The largest values, at which a 16-bit sum could saturate.
        assert np.allclose(QuantizedWeight(torch.ones(33, 70), b, 8)(torch.ones(rows, 33)), 33 + bias, atol=1e-3)
