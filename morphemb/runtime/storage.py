"""The stored form of an artefact: a folder with a JSON manifest, arrays and lists of strings."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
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


def folder_size(folder: Path) -> int:
    """The bytes of all the files in it, at any depth."""
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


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
            offset = file.tell()
            file.write(_converted(array[start : start + step], dtype).data)
            if len(array) > step and sys.platform == "linux":
                # This starts writing the block to the disk without waiting, so the final flush has little left to do.
                os.posix_fadvise(file.fileno(), offset, 0, os.POSIX_FADV_DONTNEED)


def _converted(block: np.ndarray, dtype: str) -> np.ndarray:
    if block.size and block.dtype == np.float16 and np.dtype(dtype) == np.float32:
        import numkong

        # NumPy's own conversion takes seven times as long.
        block = np.asarray(numkong.astype(block, "float32"))
    return np.ascontiguousarray(block, dtype)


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
