import pytest


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return tmp_path / name

    return save
