"""A GPU's path: traced on the meta device, where reading any value is an error, and run on CUDA if there is one."""

from functools import partial

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import nmt
from morphemb.text.pipeline import Pipeline
from nmt import cpu
from nmt.data.batches import NumberedPairs
from nmt.data.vocabulary import Side
from nmt.decoding.loops import LoopGuard
from nmt.decoding.scoring import UnitScorer
from nmt.decoding.search import Beam, BeamSearch
from nmt.decoding.spelling import SpellingGuard, Spellings
from nmt.devices import mode_for
from nmt.models.embeddings.source import Sources
from nmt.training.graphs import in_usual_shape
from nmt.training.learner import Learner

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
KINDS = {
    "paper": {"source_units": "characters"},
    "lstm": {"source_units": "composed", "target_dim": 0, "optimizer": "adam", "lr": 0.01},
    "transformer": {"architecture": "transformer", "optimizer": "adam", "lr": 0.01, "label_smoothing": 0.1},
}


class Trace(TorchDispatchMode):
    """Records each operation with the shapes that it is given, and those that read an array on the host."""

    def __init__(self):
        super().__init__()
        self.operations, self.from_host = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        self.operations.append((operation, [tensor.shape for tensor in tensors]))
        self.from_host += [operation for tensor in tensors if tensor.is_cpu and tensor.ndim]
        # The fused optimiser has no form for the meta device, and returns nothing.
        return None if operation is torch.ops.aten._fused_adamw_.tensor_lr else operation(*args, **kwargs or {})


def learner_and_pairs(model, sentences, **changes):
    pairs = NumberedPairs.of(*sentences, model.target_vocabulary)
    settings = nmt.Settings(**vars(model.settings) | changes)
    return Learner(model, settings, partial(Sources, model.source.describe(pairs.source_units, training=True))), pairs


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_reads_nothing_back_and_depends_only_on_its_shape(random_model, random_sentences, kind):
    model = random_model(layers=1, **KINDS[kind]).to("meta")
    learner, pairs = learner_and_pairs(model, random_sentences(12, longest=3))
    assert cpu._has_fused_adam()
    traces = []
    for number, rows in enumerate((np.arange(5), np.arange(5, 12)), 2):
        with Trace() as trace:
            learner.step(pairs.take(rows), number, 0.1 / number)
        traces.append(trace.operations)
        # The sources, the targets and the step's scalars go in, and nothing else.
        assert trace.from_host.count(torch.ops.aten._to_copy.default) == 3
        assert set(trace.from_host) <= {torch.ops.aten._to_copy.default, torch.ops.aten.lift_fresh.default}
    assert traces[0] == traces[1]


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_a_step_of_search_stays_on_the_device(random_model, random_sentences, batch_of, kind):
    model = random_model(layers=1, **KINDS[kind]).to("meta")
    sources, limits = batch_of(model, *random_sentences(3, longest=2)).sources, torch.full((3,), 5, device="meta")
    spellings = Spellings(Side(Pipeline("en"), model.target_vocabulary, words=["book"]), model.device)
    with torch.no_grad(), Trace() as trace:
        scorer, mode = UnitScorer(model, exact=False), mode_for(model.device)
        guards = [SpellingGuard(spellings, limits > 9, 3.0)]
        search = BeamSearch(model, scorer, sources, limits, Beam(3), mode, LoopGuard(limits > 9), guards)
        for _ in range(2):
            search.advance()
            search.reorder()
    assert trace.operations and not trace.from_host


def test_batches_come_in_few_shapes():
    shapes = {in_usual_shape(*[np.zeros((80, length), int)] * 2)[0].shape for length in range(1, 81)}
    assert len(shapes) <= 14


@needs_cuda
@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_cuda_takes_the_steps_that_a_cpu_takes(random_model, random_sentences, monkeypatch, kind, graphs):
    monkeypatch.setattr("nmt.models.embeddings.composed._ROW_DROPOUT", 0)
    losses = []
    for device in ("cpu", "cuda"):
        model = random_model(dropout=0.0, scale=2, **KINDS[kind]).to(device)
        learner, pairs = learner_and_pairs(model, random_sentences(24), cuda_graphs=graphs)
        with learner.optimizer.keeping_rows_current():
            steps = [learner.step(pairs.take(np.arange(n % 3, 24, 3)), n, model.settings.lr) for n in range(1, 13)]
        losses.append(torch.stack(steps).tolist())
    assert losses[1] == pytest.approx(losses[0], rel=5e-3)


@needs_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_no_cuda_step_waits_for_the_host(random_model, random_sentences, kind):
    learner, pairs = learner_and_pairs(random_model(**KINDS[kind]).cuda(), random_sentences(8), precision="mixed")
    learner.step(pairs, 1, 0.01)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = learner.step(pairs, 2, 0.01)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@needs_cuda
@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
def test_cuda_resumes_and_translates_as_a_cpu_does(train_toy, toy_text, tmp_path, architecture):
    options = {"architecture": architecture, "device": "cuda", "cooldown": 0.0, "cuda_graphs": True}
    on_gpu = train_toy(tmp_path / "whole", epochs=3, **options)
    train_toy(tmp_path / "broken", epochs=1, **options)
    train_toy(tmp_path / "broken", epochs=3, resume=True, **options)
    runs = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(*runs, atol=1e-3, rtol=0)
    lines, on_cpu = toy_text(20)[0], nmt.Translator.load(tmp_path / "whole", "cpu")
    assert sum(map(str.__eq__, on_gpu.translate(lines, exact=True), on_cpu.translate(lines, exact=True))) >= 18
