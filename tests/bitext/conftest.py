import pytest

import morphemb


@pytest.fixture(scope="session")
def model(sample, tmp_path_factory):
    """The folder of bilingual vectors of the sample."""
    folder = tmp_path_factory.mktemp("bitext") / "model"
    morphemb.train_bilbowa(sample / "train.ar", sample / "train.en", dim=48, threads=1).save(folder)
    return folder


@pytest.fixture(scope="session")
def held_out(sample):
    """Pairs that the model has not seen, with no sentence twice."""
    pairs = [
        pair
        for part in ("dev", "test")
        for pair in zip(*morphemb.read_parallel(sample / f"{part}.ar", sample / f"{part}.en"), strict=True)
    ]
    return list({target: (source, target) for source, target in dict(pairs).items()}.values())


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines, end="\n", encoding="utf-8"):
        (tmp_path / name).write_bytes("".join(line + end for line in lines).encode(encoding))
        return tmp_path / name

    return write_lines
