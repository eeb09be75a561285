"""Which files in an artefact's folder morphemb wrote. All others are the user's, and are never replaced.

A manifest lists the files that were written with it. The names here are for files that are added later, and for
folders of release 0.1.0, whose manifests have no list.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from morphemb.runtime.storage import MANIFEST, parse_manifest, store_manifest

FILES = "files"

_EXPERIMENTS = ("similarity", "translation", "bilingual")
_ADDED_LATER = {
    "translator": "weights.safetensors checkpoint.safetensors metrics.jsonl unfinished .lock",
    "back-translation": "sampled-*.json",
    "comparison": "cells/*/cell.json cells/*/test.output cells/*/.lock "
    + " ".join(f"{name}.{suffix}" for name in _EXPERIMENTS for suffix in ("json", "md", "tex", "html")),
}
_ANALYZER = "analyzer_word_hashes.npy analyzer_word_counts.npy"
_WITHOUT_LIST = {
    "corpus": "words.txt lemmas.txt lemma_roots.txt tokens.npy sentence_starts.npy entry_words.npy entry_lemmas.npy "
    f"entry_counts.npy entry_analyzed.npy {_ANALYZER}",
    "vectors": "words.txt counts.npy vectors.npy lemma_counts.npy lemma_vectors.npy word_lemmas.npy ngram_buckets.npy "
    f"ngram_vectors.npy word_rows.npy output_rows.npy undo.npy alias_rows.npy {_ANALYZER}",
    "bilingual": "source_closeness.npy target_closeness.npy",
    "checkpoint": "sums.npy table_[0-9].npy table_[0-9][0-9].npy",
    "translator": ".tmp?????? source/spellings.txt source/common.txt "
    + " ".join(
        f"{side}/{name}" for side in ("source", "target") for name in f"vocabulary.txt bpe.model {_ANALYZER}".split()
    ),
    "demo": "README.md train.ar train.en dev.ar dev.en test.ar test.en dictionary.tsv similarity.tsv line.ar "
    "test.output.en",
}
# The folders inside an artefact that hold artefacts of its own.
_NESTED = {
    "bilingual": "source target",
    "translator": "vectors",
    "back-translation": "reverse",
    "comparison": "cells/*/model cells/*/model.checkpoint cells/*/model.replacement",
    "demo": "vectors ar-en-words ar-en comparison",
}
# What a killed writer left, and what macOS and Windows put in any folder that is looked at.
_LITTER = ".*.????????.*.partial .*.????????.lock .DS_Store Thumbs.db"


def _matches(name: str, patterns: str) -> bool:
    return any(name.count("/") == each.count("/") and fnmatchcase(name, each) for each in patterns.split())


def files_in(folder: Path) -> Iterator[Path]:
    """Files, symbolic links and empty folders, at any depth."""
    for path in sorted(folder.iterdir()):
        if _matches(path.name, _LITTER):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from list(files_in(path)) or [path]
        else:
            yield path


def record_files(folder: Path) -> None:
    """List the files of a newly written artefact in its manifest, and likewise for the artefacts inside it."""
    files = list(files_in(folder))
    for inner in (file.parent for file in files if file.name == MANIFEST):
        manifest = parse_manifest(inner)
        if manifest is not None and manifest.get("kind") != "comparison":
            names = [file.relative_to(inner).as_posix() for file in files if file.is_relative_to(inner)]
            store_manifest(inner, {**manifest, FILES: names})


def is_part(folder: Path, path: Path) -> bool:
    """Whether `path` names one of the files of the artefact in `folder`, or an artefact that is a part of it."""
    manifest = parse_manifest(folder)
    if manifest is None:
        return False
    kind, listed, name = str(manifest.get("kind")), manifest.get(FILES), path.relative_to(folder).as_posix()
    if name == MANIFEST or _matches(name, _ADDED_LATER.get(kind, "")):
        return True
    if kind == "comparison" and _matches(name, "cells cells/*"):
        return path.is_dir()
    for inner in (Path(name), *Path(name).parents):
        if _matches(inner.as_posix(), _NESTED.get(kind, "")):
            is_absent = kind == "translator" and not manifest.get("vectors")
            return not is_absent and (folder / inner == path or is_part(folder / inner, path))
    if isinstance(listed, list):
        return name in listed
    if kind == "vectors" and name in ("lemmas.txt", "aliases.txt"):
        return path.stem in (manifest.get("tables") or ())
    return _matches(name, _WITHOUT_LIST.get(kind, ""))


def users_files(folder: Path) -> Iterator[Path]:
    """The files in `folder`, at any depth, that morphemb did not write."""
    return (file for file in files_in(folder) if file.is_symlink() or not is_part(folder, file))
