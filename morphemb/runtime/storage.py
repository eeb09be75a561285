"""Artefacts on disk: folders with a JSON manifest, written under a temporary name and then renamed."""

import glob
import json
import os
import platform
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from morphemb import __version__
from morphemb.runtime.errors import MorphembError

StrPath = str | os.PathLike[str]

MANIFEST = "manifest.json"
_PRODUCT = "morphemb"
_WRITTEN_VALUES = 1 << 19


def check_output(path: StrPath, force: bool, *, folder: bool) -> None:
    """Refuse an output that could not be written, before any work is spent on it."""
    path = Path(path)
    if not path.absolute().parent.is_dir():
        raise MorphembError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise MorphembError(f"Cannot write {path}: no permission to write in {path.absolute().parent}.")
    _clear_leftovers(path.resolve())
    if not path.exists() or (folder and path.is_dir() and not any(path.iterdir())):
        return
    if folder and artefact_kind(path) is None:
        raise MorphembError(f"{path} exists and was not made by morphemb, so it is never replaced. Use another name.")
    if not folder and not path.is_file():
        raise MorphembError(f"{path} exists and is not an ordinary file. Use another name.")
    if not force:
        raise MorphembError(f"{path} exists. Use another name, or --force (force=True) to replace it.")


def _sibling_prefix(path: Path) -> str:
    """A temporary name tells which output it is for, and the machine and process that made it."""
    return f".{path.name[:80]}.{zlib.crc32(os.fsencode(path.name + platform.node())):08x}."


def _sibling(path: Path, role: str) -> Path:
    return path.with_name(f"{_sibling_prefix(path)}{os.getpid()}.{secrets.token_hex(4)}.{role}")


def _clear_leftovers(final: Path) -> None:
    """Remove what a killed writer of `final` left. If it had just moved the earlier output aside, put that back."""
    prefix = _sibling_prefix(final)
    for leftover in list(final.parent.glob(f"{glob.escape(prefix)}*")):
        import psutil

        name = re.fullmatch(r"(\d{1,9})\.\w+\.(partial|replaced)", leftover.name.removeprefix(prefix))
        if name is None or psutil.pid_exists(int(name[1])):
            continue
        # Another command may be clearing up too.
        with suppress(FileNotFoundError):
            if name[2] == "replaced" and not final.exists():
                leftover.rename(final)
            elif leftover.is_dir():
                remove_folder(leftover, final)
            else:
                leftover.unlink()


def remove_folder(folder: Path, named_for: Path | None = None) -> None:
    """It loses its name first, so that a half-deleted folder is never taken for a whole one."""
    shutil.rmtree(folder.rename(_sibling(named_for or folder, "partial")), ignore_errors=True)


def replace_folder(new: Path, path: StrPath, force: bool) -> None:
    # Someone may have taken the name since the work began.
    check_output(path, force, folder=True)
    final = Path(path).resolve()
    replaced = _sibling(final, "replaced")
    try:
        if final.exists():
            final.rename(replaced)
        new.rename(final)
    finally:
        if replaced.exists() and final.exists():
            remove_folder(replaced, final)
        elif replaced.exists():
            replaced.rename(final)


@contextmanager
def staged_file(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if the block succeeds."""
    check_output(path, force, folder=False)
    final = Path(path).resolve()
    staging = _sibling(final, "partial")
    try:
        yield staging
        check_output(path, force, folder=False)
        staging.replace(final)
    finally:
        staging.unlink(missing_ok=True)


@contextmanager
def staged_folder(path: StrPath, force: bool = False) -> Iterator[Path]:
    """Yield an empty temporary folder, which becomes `path` only if the block succeeds."""
    check_output(path, force, folder=True)
    staging = _sibling(Path(path).resolve(), "partial")
    try:
        staging.mkdir()
        yield staging
        replace_folder(staging, path, force)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_manifest(folder: Path, kind: str, version: int, fields: Mapping[str, Any]) -> None:
    header = {"product": _PRODUCT, "kind": kind, "format_version": version, "written_by": __version__}
    store_manifest(folder, {**header, **fields})


def store_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    # A file's name may hold bytes that are not UTF-8, which become JSON's own escapes.
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    (folder / MANIFEST).write_bytes(text.encode(errors="backslashreplace"))


def parse_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("product") == _PRODUCT else None


def artefact_kind(folder: StrPath) -> str | None:
    """What a folder holds ("corpus", "vectors" and so on), or None if it is not one of ours."""
    manifest = parse_manifest(Path(folder))
    return None if manifest is None else str(manifest.get("kind"))


def read_manifest(folder: StrPath, kind: str, newest_version: int) -> dict[str, Any]:
    folder = Path(folder)
    if not folder.exists():
        raise MorphembError(f"{folder} does not exist.")
    if not folder.is_dir():
        hint = " For another tool's vectors, run `morphemb import` first." if kind == "vectors" else ""
        raise MorphembError(f"{folder} is a file, not a morphemb {kind} folder.{hint}")
    manifest = parse_manifest(folder)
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
        # Given a Path, NumPy resolves it, which takes an eighth of the time of loading a small model.
        array = np.lib.format.open_memmap(os.fspath(path), mode="r")
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if array.dtype != dtype or not fits:
        raise damaged(path, f"it holds {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
    return np.asarray(array)


def write_array(path: Path, array: np.ndarray, dtype: str) -> None:
    """np.save would write a column slice of a padded table one value at a time."""
    step = max(1, _WRITTEN_VALUES // max(1, array[:1].size))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": array.shape})
        for start in range(0, len(array), step):
            file.write(np.ascontiguousarray(array[start : start + step], dtype).data)


def write_strings(path: Path, strings: Iterable[str]) -> None:
    """One string a line. The strings hold no line feed."""
    path.write_bytes("\n".join([*strings, ""]).encode())


def stored_text(path: Path) -> bytes:
    """A file of strings as it was written, even if git has since given it Windows line ends."""
    with reading_artefact(path):
        data = path.read_bytes()
    is_converted = data.endswith(b"\r\n") and data.count(b"\r\n") == data.count(b"\n")
    return data.replace(b"\r\n", b"\n") if is_converted else data


def read_strings(path: Path, count: int | None = None) -> list[str]:
    with reading_artefact(path):
        strings = stored_text(path).decode().split("\n")[:-1]
    if count not in (None, len(strings)):
        raise damaged(path, f"it has {len(strings):,} lines, not {count:,}")
    return strings
