"""camel-tools' own BERT code, run on a miniature model whose weights are set in the test."""

import json
import os
import subprocess
import sys

import pytest
from oracles.camel import write_catalogue

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline

# Tags a sentence's first word as a verb and any other as a noun, by its position embedding alone.
SCRIPT = """
import json, sys, torch
from pathlib import Path
from transformers import BertConfig, BertForTokenClassification
from camel_tools.disambig.score_function import FEATURE_SET_MAP

folder = Path(sys.argv[1])
features = FEATURE_SET_MAP["feats_14"]
labels = ["__".join(f"{f}:{pos if f == 'pos' else 'na'}" for f in features) for pos in ("noun", "verb")]
vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
sizes = dict(vocab_size=5, hidden_size=2, num_hidden_layers=0, num_attention_heads=1)
config = BertConfig(**sizes, id2label=dict(enumerate(labels)))
model = BertForTokenClassification(config)
with torch.no_grad():
    embeddings = model.bert.embeddings
    embeddings.word_embeddings.weight.zero_()
    embeddings.token_type_embeddings.weight.zero_()
    embeddings.position_embeddings.weight[:] = torch.tensor([1.0, 0.0])
    embeddings.position_embeddings.weight[1] = torch.tensor([0.0, 1.0])
    model.classifier.weight[:] = torch.eye(2)
model.save_pretrained(folder)
print("Saved.", file=sys.stderr, flush=True)
(folder / "vocab.txt").write_text("\\n".join(vocabulary))

from morphemb.corpus.build import build_corpus
from morphemb.io.sources import Sentences
from morphemb.text.pipeline import Pipeline

lines = ["كتب كتب ،", "", "وزيدان وكتبها Ali"]
tokens = Pipeline(analyzer="bert", scheme="D3").analyze_lines(lines)
tokens = [[token[:4] for token in line] for line in tokens]
corpus = build_corpus(Sentences(lines), folder / "corpus", Pipeline(analyzer="bert"))
pairs = [[corpus.words[w], corpus.lemmas[l]] for w, l in zip(corpus.entry_words, corpus.entry_lemmas)]
many = Pipeline(analyzer="bert").analyze_lines([" ".join(["كتب"] * size) for size in [*range(70, 0, -1), 2100]])
verbs = [[token.lemma for token in line].count("كتب") for line in many[:-1]]
assert (verbs, len(many[-1])) == ([1] * 70, 2100)
print(json.dumps([tokens, pairs, corpus.pipeline.analyze_word("وكتبها").lemma]))
"""


def test_a_missing_model_is_named_with_its_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMELTOOLS_DATA", str(tmp_path))
    assert Pipeline(analyzer="bert-egy").tokens("كتب") == ["كتب"]
    with pytest.raises(MorphembError, match="camel_data -i disambig-bert-unfactored-egy"):
        Pipeline(analyzer="bert-egy").analyze("كتب")


def test_context_gives_one_word_two_lemmas(tiny_database, tmp_path):
    model, database = tmp_path / "data" / "bert", tmp_path / "data" / "db"
    model.mkdir(parents=True)
    database.mkdir()
    tiny_database.rename(database / "morphology.db")
    write_catalogue(
        tmp_path,
        {
            "MorphologyDB": {"default": "tiny", "datasets": {"tiny": {"path": "db"}}},
            "DisambigBertUnfactored": {"default": "msa", "datasets": {"msa": {"path": "bert"}}},
        },
    )
    config = {
        "feature": "feats_14",
        "db_name": "tiny",
        "backoff": "NOAN_PROP",
        "scorer": "uniform",
        "tie_breaker": None,
    }
    (model / "default_config.json").write_text(json.dumps(config))
    (model / "mle_model.json").write_text("{}")
    environment = {**os.environ, "CAMELTOOLS_DATA": str(tmp_path), "HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    run = subprocess.run([sys.executable, "-c", SCRIPT, model], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.endswith("Saved.\n")
    tokens, pairs, alone = json.loads(run.stdout)

    assert tokens[0] == [["كتب", "كتب", "ك.ت.ب", True], ["كتب", "كتاب", "ك.ت.ب", True], ["،", "،", "", False]]
    assert tokens[1] == []
    assert "".join(token[0] for token in tokens[2]).replace("+", "") == "وزيدانوكتبهاAli"
    assert [token[:2] for token in tokens[2][-4:-1]] == [["و+", "و+"], ["كتب", "كتاب"], ["+ها", "+ها"]]
    assert ["كتب", "كتب"] in pairs
    assert ["كتب", "كتاب"] in pairs
    assert alone == "كتاب"
