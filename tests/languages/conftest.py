import pytest

from morphemb.languages.arabic.database.download import almor_database
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline

# A database of our own making, in camel-tools 1.6's format.
TINY = """###DEFINES###
{defines}
###DEFAULTS###
{defaults}
###ORDER###
ORDER diac lex pos
###TOKENIZATIONS###
TOKENIZATION d3tok
###STEMBACKOFF###
STEMBACKOFF PROP N0
###PREFIXES###
\tP0\t
و\tP0\tdiac:وَ prc2:wa_conj d3tok:وَ+_
ال\tPAl\tdiac:ال# prc0:Al_det d3tok:ال+_
###SUFFIXES###
\tS0\t
ها\tSh\tdiac:ها enc0:3fs_poss d3tok:_+ها
###STEMS###
NOAN\tN0\tdiac:NOAN lex:NOAN_0 bw:NOAN/NOUN_PROP gloss:x pos:noun_prop d3tok:NOAN source:lex gen:m num:s
كتب\tN\tdiac:كُتُب lex:كِتاب_1 root:ك.ت.ب pos:noun d3tok:كُتُب pos_lex_logprob:-2 lex_logprob:-2 source:lex gen:m num:s
كتب\tV\tdiac:كَتَب lex:كَتَب-u_1 root:ك.ت.ب pos:verb d3tok:كَتَب pos_lex_logprob:-4 lex_logprob:-4 source:lex gen:m num:s
###TABLE AB###
P0 N
P0 N0
P0 V
PAl N
###TABLE BC###
N S0
N Sh
N0 S0
V S0
###TABLE AC###
P0 S0
P0 Sh
PAl S0
""".format(
    defines="\n".join(
        f"DEFINE {name} {name}:*open*" for name in ("diac", "lex", "pos", "d3tok", "pos_lex_logprob", "lex_logprob")
    ),
    defaults="\n".join(f"DEFAULT pos:{pos} diac:* lex:* gen:m num:s" for pos in ("noun", "punc", "digit", "latin")),
)


@pytest.fixture(scope="session")
def almor():
    try:
        return almor_database()
    except MorphembError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def lemmas(almor):
    pipeline = Pipeline(context=False).with_lemmas()
    return lambda line, pipeline=pipeline: " ".join(token.lemma for token in pipeline.analyze(line))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, on disk and in memory."""
    from morphemb.languages.arabic.database.databases import load_database

    monkeypatch.setenv("MORPHEMB_CACHE", str(tmp_path / "cache"))
    load_database.cache_clear()
    return tmp_path / "cache"


@pytest.fixture
def tiny_database(tmp_path, cache):
    path = tmp_path / "tiny.db"
    path.write_text(TINY, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def sample_words(sample):
    """The sample's distinct Arabic words, without diacritics."""
    tokens = Pipeline(normalize="diacritics").tokens((sample / "train.ar").read_text(encoding="utf-8"))
    return sorted({token for token in tokens if all("ء" <= letter <= "ي" for letter in token)})
