"""Tensors on disk, in safetensors."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import replacing_file
from morphemb.runtime.storage import MANIFEST, StrPath, damaged
from nmt.devices import on_device
from nmt.folder import UNFINISHED, WEIGHTS, ModelSpec
from nmt.models.catalog import make_model
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with replacing_file(path) as staging:
        try:
            save_file({name: tensor.detach().cpu() for name, tensor in tensors.items()}, staging, metadata)
        except SafetensorError as error:
            raise MorphembError(f"Cannot write {path}: {error}.") from error
        # safetensors makes its files private, which would hide the model from those who may read its folder.
        staging.chmod(path.with_name(MANIFEST).stat().st_mode)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Return the tensors, memory-mapped, and the metadata."""
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except FileNotFoundError as error:
        raise damaged(path.parent, f"{path.name} is missing") from error
    except SafetensorError as error:
        raise damaged(path, error) from error


def check_tensors(path: Path, found: Mapping[str, Tensor], expected: Mapping[str, Tensor]) -> None:
    for name in sorted(found.keys() | expected.keys()):
        fits = name in found and name in expected and found[name].shape == expected[name].shape
        if not fits or found[name].dtype != torch.float32:
            raise damaged(path, f"its tensor {name} does not fit the settings in {MANIFEST}")


def build_model(spec: ModelSpec, device: str = "cpu") -> Model:
    """On the "meta" device its weights have shapes but take no memory."""
    with torch.device(device):
        return make_model(spec.settings, spec.source.vocabulary, spec.target.vocabulary, spec.vectors).float()


def describe_sources(spec: ModelSpec, model: Model, units: Sequence[str]) -> Callable[[Tensor], Sources]:
    """Outside training: what makes the model's input of sentences that are numbered by these units."""
    translations = on_device(spec.lexicon.translations(units), model.device) if spec.lexicon else None
    return partial(Sources, model.source.describe(units), translations=translations)


def load_model(folder: StrPath, spec: ModelSpec) -> Model:
    path = Path(folder, WEIGHTS)
    if not path.exists() and path.with_name(UNFINISHED).exists():
        raise MorphembError(f"{folder} has not finished its first epoch. Run `morphemb nmt train` again with --resume.")
    model, (tensors, _) = build_model(spec, "meta"), read_tensors(path)
    check_tensors(path, tensors, model.state_dict())
    model.load_state_dict(tensors, assign=True)
    return model
