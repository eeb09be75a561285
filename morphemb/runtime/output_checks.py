"""Whether an output can be written, and written without destroying anything of the user's."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ownership import is_part, users_files
from morphemb.runtime.storage import StrPath, artefact_kind

# Commands are run inside these folders, so the artefacts in them may be replaced one by one.
_WORKING_FOLDERS = ("demo", "comparison", "back-translation")


def real_path(path: StrPath) -> Path:
    """Where the output will be. A symbolic link stays, and what it points to is written."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise MorphembError(f"The output must be the name of a file or folder, not {path!r}.")
    final = Path(os.path.realpath(path))
    try:
        final.stat()
    except FileNotFoundError:
        if not final.parent.is_dir():
            missing = final.parent if Path(path).is_symlink() else Path(path).parent
            raise MorphembError(f"Cannot write {path}: the folder {missing} does not exist. Create it first.") from None
    except OSError as error:
        raise MorphembError(f"Cannot write {path}: {error.strerror}. Use another name.") from error
    return final


def require_room(path: StrPath, size: int) -> None:
    """Refuse an output of about `size` bytes that its disk cannot hold. An earlier output stays until the end."""
    disk = shutil.disk_usage(real_path(path).parent)
    # Some network file systems report a size of nothing.
    if disk.total and size > disk.free:
        raise MorphembError(
            f"{path} needs {size / 1e6:,.1f} MB, and its disk has {disk.free / 1e6:,.1f} MB free. "
            "Make room, or write to another disk."
        )


def check_place(path: StrPath, kind: str | None) -> Path:
    """Refuse a place to which nothing could be renamed, and return the real path."""
    final = real_path(path)
    if os.fspath(path) == "-":
        raise MorphembError(f"This {'folder' if kind else 'file'} cannot go to standard output. Give it a name.")
    if final.is_dir() and kind is not None:
        advice = f"Name a new folder inside it, such as {Path(path, kind)}."
        if final in (Path.cwd(), *Path.cwd().parents):
            raise MorphembError(f"The command is running in {path}, so it cannot be replaced. {advice}")
        if _is_mount_point(final):
            raise MorphembError(f"{path} is a mount point, so it cannot be replaced. {advice}")
        if not os.access(final, os.W_OK) and final.exists():
            raise MorphembError(f"Cannot write {path}: no permission to write in it.")
    elif Path(path).exists():
        if kind is not None:
            raise MorphembError(f"{path} is a file, and the output is a folder. Use another name.")
        if not final.is_file():
            raise MorphembError(f"{path} exists and is not an ordinary file. Use another name.")
        if _is_mount_point(final):
            raise MorphembError(f"{path} is a mount point, so it cannot be replaced. Mount its folder instead.")
    if not os.access(final.parent, os.W_OK | os.X_OK) or _is_someone_elses(final):
        raise MorphembError(f"Cannot write {path}: no permission to write in {final.parent}.")
    return final


def _is_mount_point(path: Path) -> bool:
    if os.path.ismount(path):
        return True
    import psutil

    # A bind mount within one file system looks like any folder.
    return any(partition.mountpoint == str(path) for partition in psutil.disk_partitions(all=True))


def _is_someone_elses(path: Path) -> bool:
    """In a folder such as /tmp, only its owner may replace a file."""
    parent = path.parent.stat()
    is_sticky = bool(parent.st_mode & stat.S_ISVTX)
    return is_sticky and path.exists() and os.geteuid() not in (0, parent.st_uid, path.stat().st_uid)


def check_replacing(path: StrPath, force: bool, kind: str | None, inputs: object) -> None:
    final = real_path(path)
    for folder in final.parents:
        outer = artefact_kind(folder)
        if outer and outer != "demo" and not (kind and outer in _WORKING_FOLDERS) and is_part(folder, final):
            raise MorphembError(f"{path} is a part of the {outer} folder {folder}. Write somewhere else.")
    if not final.exists():
        return
    for name, source in _existing(inputs):
        if problem := _overlap(final.stat(), name, source):
            raise MorphembError(f"{path} {problem}, so it is never replaced. Use another name.")
    if kind is not None:
        found, foreign = artefact_kind(final), next(users_files(final), None)
        if found is None and foreign is None:
            return
        if found is None:
            raise MorphembError(
                f"{path} exists and was not made by morphemb, so it is never replaced. Use another name."
            )
        if found != kind:
            raise MorphembError(f"{path} is a {found} folder, which a {kind} folder never replaces. Use another name.")
        if foreign is not None:
            raise MorphembError(
                f"{path} holds {foreign.relative_to(final)}, which is not a part of it, so it is not replaced. "
                "Move that file out, or use another name."
            )
    if not force:
        raise MorphembError(f"{path} exists. Use another name, or --force (force=True) to replace it.")


def check_standard_output(inputs: object) -> None:
    """Refuse `command text >> text` and `command folder > folder/result`, which would read what they write."""
    for _, output in _existing(sys.stdout):
        for name, source in _existing(inputs) if stat.S_ISREG(output.st_mode) else ():
            if problem := _overlap(output, name, source):
                raise MorphembError(f"The file that standard output goes to {problem}. Send it somewhere else.")


def _existing(inputs: object) -> Iterator[tuple[Path | None, os.stat_result]]:
    """Each input that is on disk. Standard input and other open files have no name."""
    if isinstance(inputs, list | tuple | set):
        for item in inputs:
            yield from _existing(item)
        return
    inputs = sys.stdin if isinstance(inputs, str | os.PathLike) and os.fspath(inputs) == "-" else inputs
    with suppress(OSError, ValueError):
        if isinstance(inputs, str | os.PathLike):
            yield Path(inputs), Path(inputs).stat()
        elif hasattr(inputs, "fileno"):
            yield None, os.fstat(inputs.fileno())


def _overlap(output: os.stat_result, name: Path | None, source: os.stat_result) -> str | None:
    """Files are compared by identity, which sees through links, and through case where the disk ignores it."""
    if os.path.samestat(output, source):
        return "is also an input"
    if name is None:
        return None
    if any(os.path.samestat(output, parent.stat()) for parent in name.resolve().parents):
        return f"holds the input {name}"
    if stat.S_ISREG(output.st_mode) and stat.S_ISDIR(source.st_mode) and artefact_kind(name) is None:
        files = (Path(folder, file) for folder, _, names in os.walk(name) for file in names)
        if any(os.path.samestat(output, each) for _, each in _existing(list(files))):
            return f"is one of the files in the input folder {name}"
    return None
