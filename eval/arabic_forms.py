"""Whole paradigms against the Qutrub conjugator (pip install libqutrub), real roots, and ه typed for ة."""

import re
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
from harness import Results, argument_parser

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.analysis.matching import Pairs, matches
from morphemb.languages.arabic.database import ALMOR
from morphemb.languages.arabic.database.calima import read_database
from morphemb.languages.arabic.database.compiled import CompiledDatabase, compile_database
from morphemb.languages.arabic.database.databases import database_sha256, load_database
from morphemb.languages.arabic.database.download import almor_database
from morphemb.languages.arabic.database.encoding import encode_words
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_of, lemma_score
from morphemb.languages.arabic.script import bare
from morphemb.metrics.lemma_gold import read_gold
from morphemb.text.pipeline import Pipeline

VERBS = 1000
VOWELS = {"a": "\u064e", "u": "\u064f", "i": "\u0650"}


def qutrub_forms(entry: str) -> set[str]:
    """Every person of every tense, mood and voice. `entry` is as the database has it: كَتَب-u."""
    from libqutrub.classverb import VerbClass

    lemma, _, vowel = entry.replace("ٱ", "ا").partition("-")
    spelt = re.sub("(?<=[^\u064e])ا", "\u064eا", lemma) + "\u064e" * (lemma[-1] not in "ىا")
    verb = VerbClass(spelt, True, VOWELS.get(vowel[:1], VOWELS["a"]))
    verb.conjugate_all_tenses()
    return {bare(form) for tense in verb.conj_display.tab_conjug.values() for form in tense.values() if form}


def share_analysed(database: CompiledDatabase, pairs: list[tuple[str, str]]) -> float:
    words = [word for word, _ in pairs]
    found = matches(database, encode_words(words), np.arange(len(words)), OmissionCosts(), Pairs.BEST)
    rows = zip(found.words.tolist(), database.lemma_ids[found.stems].tolist(), strict=True)
    return round(100 * len({word for word, lemma in rows if database.lemmas[lemma] == pairs[word][1]}) / len(pairs), 1)


def paradigms_and_roots() -> dict[str, object]:
    source = read_database(almor_database())
    transitive = {
        stem.features["lex"].partition("_")[0]
        for stem in source.stems
        if re.fullmatch("PV(-n|-t|->|_V|_0|_0h|_no-w)?", stem.category)
        and lemma_score(stem) > UNSEEN_LEMMA
        and stem.features["diac"].replace("ٱ", "ا") == lemma_of(stem)
    }
    chosen = Random(2).sample(sorted(transitive), VERBS)
    pairs = [(form, bare(verb.partition("-")[0])) for verb in chosen for form in sorted(qutrub_forms(verb))]
    databases = {
        "as published": compile_database(source, True),
        "extended": load_database(ALMOR, database_sha256(ALMOR)),
    }
    result: dict[str, object] = {"verbs": VERBS, "forms": len(pairs)}
    for name, database in databases.items():
        roots = list(filter(None, database.roots))
        hidden = round(100 * sum("#" in root for root in roots) / len(roots), 1)
        result[name] = {"forms analysed": share_analysed(database, pairs), "roots with #": hidden}
    return result


def ha_for_ta_marbuta(path: Path) -> dict[str, object]:
    """The share of the words in ة whose lemma changes when a whole text has ه for it, in the second half."""
    sentences = read_gold(path)
    lines = [" ".join(word.word for word in sentence) for sentence in sentences[len(sentences) // 2 :]]
    careless = [line.replace("ة", "ه") for line in lines]
    plain = Pipeline(pretokenized=True)
    before = list(chain.from_iterable(plain.analyze_lines(lines)))
    result: dict[str, object] = {"words": sum(token.word.endswith("ة") for token in before)}
    for name, pipeline in {"each line alone": plain, "after learning": plain.learn(careless)}.items():
        pairs = zip(before, chain.from_iterable(pipeline.analyze_lines(careless)), strict=True)
        changed = [a.lemma.replace("ة", "ه") != b.lemma.replace("ة", "ه") for a, b in pairs if a.word.endswith("ة")]
        result[name] = round(100 * sum(changed) / len(changed), 1)
    return result


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    results = Results("arabic_forms", arguments.resume, arguments.only)
    results.cell("paradigms", paradigms_and_roots)
    results.cell("ha", lambda: ha_for_ta_marbuta(arguments.data / "gold" / "wikinews.tsv"))


if __name__ == "__main__":
    main()
