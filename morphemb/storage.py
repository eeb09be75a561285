"""Artefacts on disk: folders with a JSON manifest, written under a temporary name and then renamed."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from morphemb import __version__
from morphemb.errors import MorphembError

StrPath = str | os.PathLike[str]

MANIFEST = "manifest.json"
_PRODUCT = "morphemb"


def check_output(path: StrPath, force: bool, *, folder: bool) -> None:
    """Refuse an output that could not be written, before any work is spent on it."""
    path = Path(path)
    if not path.absolute().parent.is_dir():
        raise MorphembError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise MorphembError(f"Cannot write {path}: no permission to write in {path.absolute().parent}.")
    if not path.exists() or (folder and path.is_dir() and not any(path.iterdir())):
        return
    if folder and artefact_kind(path) is None:
        raise MorphembError(f"{path} exists and was not made by morphemb, so it is never replaced. Use another name.")
    if not folder and not path.is_file():
        raise MorphembError(f"{path} exists and is not an ordinary file. Use another name.")
    if not force:
        raise MorphembError(f"{path} exists. Use another name, or --force (force=True) to replace it.")


def _sibling(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.{role}")


@contextmanager
def staged_file(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if the block succeeds."""
    check_output(path, force, folder=False)
    final = Path(path).resolve()
    staging = _sibling(final, "partial")
    try:
        yield staging
        staging.replace(final)
    finally:
        staging.unlink(missing_ok=True)


@contextmanager
def staged_folder(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield an empty temporary folder, which becomes `path` only if the block succeeds."""
    check_output(path, force, folder=True)
    final = Path(path).resolve()
    staging, replaced = _sibling(final, "partial"), _sibling(final, "replaced")
    staging.mkdir()
    try:
        yield staging
        # Someone may have taken the name while the block ran.
        check_output(path, force, folder=True)
        if final.exists():
            final.rename(replaced)
        staging.rename(final)
    finally:
        if replaced.exists() and not final.exists():
            replaced.rename(final)
        shutil.rmtree(staging, ignore_errors=True)
        shutil.rmtree(replaced, ignore_errors=True)


def write_manifest(folder: Path, kind: str, version: int, fields: Mapping[str, Any]) -> None:
    header = {"product": _PRODUCT, "kind": kind, "format_version": version, "written_by": __version__}
    text = json.dumps({**header, **fields}, ensure_ascii=False, indent=2)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def _parse_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("product") == _PRODUCT else None


def artefact_kind(folder: StrPath) -> str | None:
    """What a folder holds ("corpus", "vectors" and so on), or None if it is not one of ours."""
    manifest = _parse_manifest(Path(folder))
    return None if manifest is None else str(manifest.get("kind"))


def read_manifest(folder: StrPath, kind: str, newest_version: int) -> dict[str, Any]:
    folder = Path(folder)
    if not folder.exists():
        raise MorphembError(f"{folder} does not exist.")
    if not folder.is_dir():
        hint = " For another tool's vectors, run `morphemb import` first." if kind == "vectors" else ""
        raise MorphembError(f"{folder} is a file, not a morphemb {kind} folder.{hint}")
    manifest = _parse_manifest(folder)
    if manifest is None:
        raise MorphembError(f"{folder} is not a morphemb {kind} folder: its {MANIFEST} is missing or damaged.")
    if manifest.get("kind") != kind:
        raise MorphembError(f"{folder} is a {manifest.get('kind')} folder, but a {kind} folder is needed here.")
    version = manifest.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise damaged(folder / MANIFEST, "it has no format version")
    if version > newest_version:
        raise MorphembError(
            f"{folder} has format version {version}, and this morphemb reads up to {newest_version}. Upgrade morphemb."
        )
    return manifest


def damaged(path: StrPath, reason: object) -> MorphembError:
    return MorphembError(f"{path} is damaged: {reason}. Copy or build it again.")


@contextmanager
def reading_artefact(path: StrPath) -> Iterator[None]:
    """Report a missing file, or a field that is missing or of the wrong type, as damage to `path`."""
    try:
        yield
    except KeyError as error:
        raise damaged(path, f"{error} is missing") from error
    except (FileNotFoundError, EOFError, OverflowError, SyntaxError, TokenError, TypeError, ValueError) as error:
        raise damaged(path, error) from error


def load_array(path: Path, dtype: DTypeLike, shape: tuple[int | None, ...]) -> np.ndarray:
    """Memory-map a .npy file, read-only, checking its type and shape. None allows any length."""
    with reading_artefact(path):
        array = np.lib.format.open_memmap(path, mode="r")
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if array.dtype != dtype or not fits:
        raise damaged(path, f"it holds {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
    return np.asarray(array)


def write_strings(path: Path, strings: Iterable[str]) -> None:
    """One string a line. The strings hold no line feed."""
    path.write_bytes("\n".join([*strings, ""]).encode())


def read_strings(path: Path, count: int | None = None) -> list[str]:
    with reading_artefact(path):
        strings = path.read_bytes().decode().split("\n")[:-1]
    if count not in (None, len(strings)):
        raise damaged(path, f"it has {len(strings):,} lines, not {count:,}")
    return strings
