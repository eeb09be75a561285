from itertools import count

import pytest

from morphemb.corpus.build import build_corpus
from morphemb.io import lines as reading


@pytest.fixture
def build(tmp_path):
    """Build a corpus in a new folder, with no lemmas unless they are asked for."""
    numbers = count()

    def run(sources, pipeline=None, lemmas=False, **options):
        return build_corpus(sources, tmp_path / f"corpus{next(numbers)}", pipeline, lemmas=lemmas, **options)

    return run


@pytest.fixture
def saved(tmp_path):
    def save(text, name="text"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a short text cross many blocks."""
    monkeypatch.setattr(reading, "BLOCK_BYTES", 997)


@pytest.fixture
def files_of():
    return lambda corpus: {path.name: path.read_bytes() for path in corpus.folder.iterdir()}
