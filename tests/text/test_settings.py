import pickle
from dataclasses import replace

import pytest

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import declared
from morphemb.text.pipeline import GIVEN, Pipeline
from morphemb.text.settings import PipelineKeywords


def test_the_keywords_are_the_settings():
    assert list(PipelineKeywords.__annotations__) == [item.name for item in declared(Pipeline)]


@pytest.mark.parametrize("lang", ["ar", "arz"])
def test_an_arabic_target_keeps_its_hamzas_unless_told_otherwise(lang):
    changed = pickle.loads(pickle.dumps(replace(Pipeline(lang), lowercase=True)))
    assert changed.for_target().tokens("إِلَى") == ["إلى"]
    assert Pipeline(lang, "full").for_target().tokens("إِلَى") == ["الي"]
    assert Pipeline(lang, pretokenized=True).for_target().tokens("إِلَى") == ["إِلَى"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scheme": "D9"}, "Choose from D0"),
        ({"normalize": "nfc"}, "one of auto, full"),
        ({"lang": "en", "scheme": "D3"}, "for Arabic"),
        ({"lang": "en", "normalize": "enr"}, "for Arabic"),
        ({"lang": "en", "analyzer": "bert"}, "no analyser bert"),
        ({"lang": "zz", "analyzer": "simplemma"}, "no analyser"),
        ({"lowercase": "no"}, "true or false"),
        ({"lang": None}, "must be text"),
        ({"lang": "Czech"}, "ISO 639"),
        ({"scheme": "D3", "analyzer": GIVEN}, "camel-tools"),
        ({"lang": "cs", "stop_words": "builtin"}, "Give a file"),
    ],
)
def test_settings_that_cannot_work(settings, message):
    with pytest.raises(MorphembError, match=message):
        Pipeline(**settings)
