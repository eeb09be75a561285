"""Finding a camel-tools database by name or path, and compiling it once."""

import gc
import hashlib
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

from morphemb.languages.arabic.database import ALMOR
from morphemb.languages.arabic.database.calima import read_database
from morphemb.languages.arabic.database.compiled import CompiledDatabase, compile_database
from morphemb.languages.arabic.database.download import (
    ALMOR_SHA256,
    almor_database,
    cache_folder,
    file_sha256,
    filling_cache,
)
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_score
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import replacing_file

# A change to any of these makes compiled databases stale.
_COMPILER = "database/**/*.py database/**/*.txt buckwalter.py script.py"


def camel_dataset(component: str, name: str) -> Path | None:
    """The folder in which `camel_data` installs a dataset, if the user's catalogue lists it."""
    default = "~/AppData/Roaming/camel_tools" if sys.platform == "win32" else "~/.camel_tools"
    path = Path(os.environ.get("CAMELTOOLS_DATA", default)).expanduser() / "catalogue.json"
    # Without a catalogue, the import would download one.
    if not path.is_file():
        return None
    try:
        from camel_tools.data import Catalogue, CatalogueError

        catalogue = Catalogue.load_catalogue(path)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise MorphembError(
            f"camel-tools cannot load its catalogue {path}: {error}.\n"
            "If it is damaged, delete it and run `camel_data -l`. Or give the database's own path to --analyzer."
        ) from error
    with suppress(CatalogueError):
        return Path(catalogue.get_dataset(component, name).path)
    return None


def database_path(analyzer: str) -> Path:
    if Path(analyzer).is_absolute():
        if not Path(analyzer).is_file():
            raise MorphembError(f"The analyser's database {analyzer} is not a file. Put it there, or name another.")
        return Path(analyzer)
    folder = camel_dataset("MorphologyDB", analyzer)
    if folder is None or not (folder / "morphology.db").is_file():
        raise MorphembError(
            f"The analyser {analyzer!r} is no file, nor {ALMOR}, bert, simplemma or an installed database.\n"
            "`camel_data -l` lists camel-tools' packages, and `camel_data -i PACKAGE` installs one."
        )
    return folder / "morphology.db"


def database_sha256(analyzer: str) -> str:
    if analyzer == ALMOR:
        return ALMOR_SHA256
    path = database_path(analyzer)
    return _sha256(path, path.stat().st_mtime_ns, path.stat().st_size)


@cache
def _sha256(path: Path, modified: int, size: int) -> str:
    return file_sha256(path)


def _source(analyzer: str, sha256: str) -> Path:
    if sha256 == ALMOR_SHA256 and not Path(analyzer).is_file():
        return almor_database()
    if database_sha256(analyzer) != sha256:
        raise MorphembError(
            f"{database_path(analyzer)} is not the database that this corpus or model was built with.\n"
            f"Put back the file whose SHA-256 is {sha256}, or build it again."
        )
    return database_path(analyzer)


def _cached(path: Path) -> CompiledDatabase | None:
    with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return CompiledDatabase.load(path)
    return None


@contextmanager
def _without_collection() -> Iterator[None]:
    """The garbage collector would walk a million lasting objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def _compiled(source: Path) -> CompiledDatabase:
    from morphemb.languages.arabic.database.grammar.extension import extended

    database = read_database(source)
    has_frequencies = any(lemma_score(stem) > UNSEEN_LEMMA for stem in database.stems)
    return compile_database(extended(database), has_frequencies)


@lru_cache(maxsize=4)
def load_database(analyzer: str, sha256: str) -> CompiledDatabase:
    """The database with this hash, compiled."""
    sources = sorted(path for pattern in _COMPILER.split() for path in Path(__file__).parent.parent.glob(pattern))
    compiler = hashlib.sha256(b"".join(map(Path.read_bytes, sources)))
    path = cache_folder() / f"{sha256[:16]}-{compiler.hexdigest()[:8]}.npz"
    if database := _cached(path):
        return database
    source = _source(analyzer, sha256)
    with filling_cache(path.name):
        if database := _cached(path):
            return database
        database = _compiled(source)
        with replacing_file(path) as staging:
            database.save(staging)
    return database
