"""Finding a camel-tools database by name or path, and compiling it once."""

import hashlib
import json
import os
import sys
import zipfile
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from morphemb.languages.arabic.database.calima import read_database
from morphemb.languages.arabic.database.download import (
    ALMOR,
    ALMOR_SHA256,
    almor_database,
    cache_folder,
    file_sha256,
    filling_cache,
)
from morphemb.languages.arabic.database.lexicon import Lexicon, compile_lexicon
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import staged_file

# A change to any of these makes compiled databases stale.
_COMPILER = (
    "calima.py corrections.py corrections.txt lexicon.py priors.py spelling.py ../script.py ../analysis/guessing.py"
)


def camel_dataset(component: str, name: str) -> Path | None:
    """The folder in which `camel_data` installs a dataset, if the user's catalogue lists it.

    The catalogue is read directly, because importing camel_tools without one downloads it.
    """
    default = "~/AppData/Roaming/camel_tools" if sys.platform == "win32" else "~/.camel_tools"
    folder = Path(os.environ.get("CAMELTOOLS_DATA", default)).expanduser()
    try:
        catalogue = json.loads((folder / "catalogue.json").read_bytes())
        return folder / "data" / str(catalogue["components"][component]["datasets"][name]["path"])
    except (OSError, ValueError, KeyError, TypeError):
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


def _cached(path: Path) -> Lexicon | None:
    with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return Lexicon.load(path)
    return None


@lru_cache(maxsize=4)
def load_lexicon(analyzer: str, sha256: str) -> Lexicon:
    """The database with this hash, compiled."""
    compiler = hashlib.sha256(b"".join((Path(__file__).parent / name).read_bytes() for name in _COMPILER.split()))
    path = cache_folder() / f"{sha256[:16]}-{compiler.hexdigest()[:8]}.npz"
    if lexicon := _cached(path):
        return lexicon
    source = _source(analyzer, sha256)
    with filling_cache(path.name):
        if lexicon := _cached(path):
            return lexicon
        lexicon = compile_lexicon(read_database(source))
        with staged_file(path, force=True) as staging:
            lexicon.save(staging)
    return lexicon
