import json

import pytest

VECTORS = "dim=16,epochs=8,sample=0.001,min_count=2"
# Each of these would run, format or break something if it were not kept as text.
AWKWARD = r"<img id=injected src=x> $\frac{ &_% |*a*|"


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def compare(cli):
    def run(*args):
        return json.loads(cli("compare", *args, "--threads", 1, "--json").stdout)

    return run


@pytest.fixture(scope="session")
def similarity_command(sample):
    text = ["similarity", sample / "train.ar", "--pairs", sample / "similarity.tsv"]
    return [*text, "--normalize", "full", "--vectors", VECTORS]


@pytest.fixture(scope="session")
def similarity(compare, similarity_command, tmp_path_factory):
    """The folder, and the results."""
    folder = tmp_path_factory.mktemp("similarity")
    return folder, compare(*similarity_command, "--seeds", "1,2", "--words", f"طبيب,مدرسة,{AWKWARD}", "-o", folder)


@pytest.fixture(scope="session")
def translation(compare, sample, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("translation"), tmp_path_factory.mktemp("data")
    for name, count in {"train": 1500, "dev": 20, "test": 60}.items():
        for lang in ("ar", "en"):
            lines = (sample / f"{name}.{lang}").read_text(encoding="utf-8").splitlines()[:count]
            text = "".join(f"{line}{f' {AWKWARD}' * (name == 'test')}\n" for line in lines)
            (data / f"{name}.{lang}").write_text(text, encoding="utf-8")
    texts = [each for n in ("train", "dev", "test") for each in (f"--{n}", data / f"{n}.ar", data / f"{n}.en")]
    options = [
        "--rows",
        "random,word2vec,fasttext",
        "--seeds",
        "1,2",
        "--vectors",
        VECTORS,
        "--mono",
        sample / "dev.ar",
    ]
    options += ["--translator", "hidden=32,layers=1,target_dim=16,epochs=3,lr=0.03,scaled_attention=true"]
    return folder, compare("translation", *texts, *options, "--input-format", "text", "-o", folder), data


@pytest.fixture(scope="session")
def bilingual(compare, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bilingual")
    data = ["--parallel", sample / "train.ar", sample / "train.en", "--dictionary", sample / "dictionary.tsv"]
    grid = ["--dims", "8,32", "--lengths", "1-3,4-80", "--schemes", "D0,D3", "--pairs", 900]
    return folder, compare("bilingual", *data, *grid, "--vectors", "sample=0.01,pair_sample=0.01", "-o", folder)
