"""The order in which the rules extend a database."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.corrections import corrected_stems
from morphemb.languages.arabic.database.grammar.conjugation import is_form_i, participles, verbal_noun
from morphemb.languages.arabic.database.grammar.defective import with_defective_spellings
from morphemb.languages.arabic.database.grammar.morphemes import morpheme
from morphemb.languages.arabic.database.grammar.nominals import with_whole_nominals
from morphemb.languages.arabic.database.grammar.roots import with_real_roots
from morphemb.languages.arabic.database.grammar.verbs import Verb, database_verbs, with_whole_verbs
from morphemb.languages.arabic.database.grammar.words import ListedWord, listed_stems, listed_verbs, listed_words
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_of, lemma_score, root_of
from morphemb.languages.arabic.script import DIALECTS, bare

# The rules are written for the categories of Aramorph, from which camel-tools' MSA databases descend.
_ARAMORPH = frozenset({"PV_V", "IV_0hAnn", "Nall", "NapAt", "Nhy", "FW-Wa", "FW-Wa-y"})
# The dialects say خايف for خائف and سما for سماء.
_WITHOUT_HAMZA = re.compile("(?<=^.ا)ئ(?=ِ.$)|(?<=..ا)ء$")


def _is_spoken(stem: Morpheme) -> bool:
    return lemma_score(stem) > UNSEEN_LEMMA or "spoken_logprob" in stem.features


def _spoken_nominals(stems: list[Morpheme]) -> Iterator[Morpheme]:
    for stem in stems:
        spelling = stem.features["diac"]
        if stem.category[0] == "N" and (hamza := _WITHOUT_HAMZA.search(spelling)) and _is_spoken(stem):
            spoken = spelling.replace("ئ", "ي") if hamza[0] == "ئ" else spelling[:-1]
            lemma = stem.features.get("citation") or lemma_of(stem)
            own = {"citation": lemma.replace(spelling, spoken), "dialects": DIALECTS, "ambiguous": "yes"}
            yield morpheme(spoken, stem.category, stem.features | own)


def _participles(verbs: list[Verb], stems: list[Morpheme]) -> Iterator[Morpheme]:
    """Those that the database lacks. In the dialects, form I's active participle is nearly as common as its verb."""
    nominals = defaultdict(list)
    for stem in stems:
        if stem.category[0] == "N" and stem.features.get("pos") != "noun_prop":
            nominals[stem.key].append(stem)
    for verb in verbs:
        for rank, spelling in enumerate(participles(verb.perfect, verb.imperfects[0])):
            if rank and "intransitive" in verb.features:
                continue
            features = {name: verb.features[name] for name in ("root", "gloss", "dialects") if name in verb.features}
            made = morpheme(
                spelling, "Nall", features | {"pos": "adj", "lex": spelling, "rarity": "0.7", "ambiguous": "yes"}
            )
            listed = [stem for stem in nominals[made.key] if stem.category.startswith("Nall")]
            if "spoken_logprob" in verb.features and not rank and is_form_i(verb.perfect):
                for stem in listed or [made]:
                    frequency = max(float(verb.features["spoken_logprob"]) - 1.2, lemma_score(stem))
                    stem.features.setdefault("spoken_logprob", str(frequency))
            if not listed:
                nominals[made.key].append(made)
                yield made


def _verbal_nouns(verbs: list[Verb], stems: list[Morpheme]) -> Iterator[Morpheme]:
    """Those of derived verbs that the database lacks, such as تحفيز and انشطار."""
    listed = {bare(stem.features["diac"]) for stem in stems if stem.category[0] == "N"}
    for verb in verbs:
        if "dialects" not in verb.features and (noun := verbal_noun(verb.perfect)) and bare(noun) not in listed:
            listed.add(bare(noun))
            features = {name: verb.features[name] for name in ("root", "gloss") if name in verb.features}
            yield morpheme(noun, "NduAt", features | {"pos": "noun", "lex": noun, "rarity": "0.7"})


def _relative_adjectives(stems: list[Morpheme]) -> Iterator[Morpheme]:
    """Those of common nouns that the database lacks, such as مناعي and احترازي."""
    listed = {stem.key for stem in stems if stem.category[0] == "N" and stem.features["diac"].endswith("ِيّ")}
    for stem in stems:
        features, lemma = stem.features, lemma_of(stem)
        base = lemma.removesuffix("َة")
        if features.get("pos") != "noun" or lemma_score(stem) <= UNSEEN_LEMMA or features["diac"] != base:
            continue
        # A participle with ي is far likelier a plural in the construct state: معارضي.
        if stem.category.startswith("Nall") or lemma.startswith("مُ"):
            continue
        if len(stem.key) > 3 and stem.key[-1] not in "اوي" and f"{stem.key}ي" not in listed and root_of(stem):
            listed.add(f"{stem.key}ي")
            # Unless a ة has dropped, it is spelt like the noun with "my", which must stay likelier.
            rarity = UNSEEN_LEMMA - lemma_score(stem) + (1.0 if base != lemma else 2.3)
            own = {"pos": "adj", "lex": f"{base}ِيّ", "root": features["root"], "spoken_rarity": "1"}
            yield morpheme(own["lex"], "Nall", own | {"rarity": str(max(rarity, -0.5))})


def _with_counted_relatives(verbs: list[Verb], stems: list[Morpheme]) -> list[Verb]:
    """An uncounted verb is likelier if its participle or verbal noun was counted: آلم, not ألّم."""
    counted = {lemma_of(stem) for stem in stems if stem.category[0] == "N" and lemma_score(stem) > UNSEEN_LEMMA}
    for verb in verbs:
        relatives = [*participles(verb.perfect, verb.imperfects[0]), verbal_noun(verb.perfect)]
        if lemma_score(Morpheme("", "", verb.features)) <= UNSEEN_LEMMA and not counted.isdisjoint(relatives):
            verb.features["rarity"] = "-0.3"
    return verbs


def _without_listed_plurals(stems: list[Morpheme], words: list[ListedWord]) -> list[Morpheme]:
    """A plural that words.txt gives to one singular is far rarer as another's."""
    plurals = {form: bare(word.features["lex"]).partition("_")[0] for word in words for form in word.plurals}
    for stem in stems:
        spelling, lemma = stem.features["diac"], bare(lemma_of(stem))
        if stem.features.get("num") == "p" and plurals.get(spelling, lemma) != lemma:
            stem.features["rarity"] = "1"
    return stems


def _with_rare_roots_marked(stems: list[Morpheme]) -> list[Morpheme]:
    """Of two lemmas that the database never counted, the one with a counted relative is likelier: عصى, not عصّ."""
    counted = {root_of(stem) for stem in stems if lemma_score(stem) > UNSEEN_LEMMA} | {""}
    for stem in stems:
        if root_of(stem) not in counted or (stem.features.get("consonants") and lemma_score(stem) <= UNSEEN_LEMMA):
            stem.features["rarity"] = str(float(stem.features.get("rarity", 0)) + 0.4)
    return stems


def extended(database: Database) -> Database:
    if not _ARAMORPH.issubset(stem.category for stem in database.stems):
        return replace(database, stems=with_real_roots(corrected_stems(database.stems)))
    stems, words = corrected_stems(database.stems), list(listed_words())
    stems = _without_listed_plurals(stems, words)
    verbs = [*_with_counted_relatives(database_verbs(replace(database, stems=stems)), stems), *listed_verbs(words)]
    stems += [*_participles(verbs, stems), *_verbal_nouns(verbs, stems), *_relative_adjectives(stems)]
    database = replace(database, stems=[*stems, *_spoken_nominals(stems), *listed_stems(words)])
    database = with_whole_verbs(with_whole_nominals(database), verbs)
    return with_defective_spellings(replace(database, stems=_with_rare_roots_marked(with_real_roots(database.stems))))
