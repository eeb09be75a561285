"""Analysers by name. Nothing heavy is imported until one is opened."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from morphemb.languages.analyzer import Style, WordAnalyzer
from morphemb.languages.arabic.database.download import ALMOR, file_sha256
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.languages.language import GIVEN, SIMPLEMMA
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note

if TYPE_CHECKING:
    from morphemb.languages.arabic.analysis.bert import BertAnalyzer

BERT_VARIETIES = {"bert": "msa", "bert-msa": "msa", "bert-egy": "egy", "bert-glf": "glf", "bert-lev": "lev"}


def default_analyzer(lang: str) -> str:
    return ALMOR if lang in ARABIC_LANGUAGES else SIMPLEMMA


def analyzer_name(analyzer: str | os.PathLike[str], lang: str) -> str:
    """A name as it is, and a file's absolute path, so that a stored Pipeline works from any folder."""
    name = os.fspath(analyzer)
    if name == SIMPLEMMA:
        _check_simplemma(lang)
    if name in (SIMPLEMMA, GIVEN):
        return name
    if lang not in ARABIC_LANGUAGES:
        raise MorphembError(f"The analyser {name} is for Arabic, not --lang {lang}. Use --analyzer simplemma.")
    path = Path(name).expanduser()
    is_file = name != ALMOR and name not in BERT_VARIETIES and (path.is_file() or path.suffix or len(path.parts) > 1)
    return str(path.absolute()) if is_file else name


def _check_simplemma(lang: str) -> None:
    from morphemb.languages.generic import LANGUAGES

    if lang not in LANGUAGES:
        raise MorphembError(
            f"There is no analyser for --lang {lang}: give CoNLL-U text, or train word2vec or fasttext."
            f"\nsimplemma has {' '.join(sorted(LANGUAGES))}."
        )


def fingerprint(name: str) -> str:
    """What identifies the analyser's data: a file's SHA-256, or simplemma's version."""
    if name == GIVEN:
        return ""
    if name == SIMPLEMMA:
        from importlib.metadata import version

        return version(SIMPLEMMA)
    if name in BERT_VARIETIES:
        from morphemb.languages.arabic.analysis.bert import model_folder

        return file_sha256(model_folder(BERT_VARIETIES[name]) / "mle_model.json")
    from morphemb.languages.arabic.database.databases import database_sha256

    return database_sha256(name)


def _note_change(name: str, expected: str) -> None:
    if fingerprint(name) != expected:
        note(f"Note: {name} has changed since this model was built, so words that it never saw may get other lemmas.")


def open_word_analyzer(name: str, lang: str, expected: str, style: Style) -> WordAnalyzer:
    if name == SIMPLEMMA:
        from morphemb.languages.generic import SimplemmaAnalyzer

        _note_change(name, expected)
        return SimplemmaAnalyzer(lang)
    from morphemb.languages.arabic.analysis.camel import DatabaseAnalyzer
    from morphemb.languages.arabic.database.databases import load_lexicon

    lexicon = load_lexicon(name, expected)
    if style.scheme.splits and not lexicon.can_segment:
        raise MorphembError(f"The database {name} does not mark clitics (it has no d3tok). Use --scheme D0.")
    return DatabaseAnalyzer(lexicon)


@lru_cache(maxsize=1)
def open_sentence_analyzer(name: str, expected: str) -> "BertAnalyzer":
    from morphemb.languages.arabic.analysis.bert import BertAnalyzer

    _note_change(name, expected)
    return BertAnalyzer(BERT_VARIETIES[name])
