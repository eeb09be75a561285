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
from morphemb.languages.arabic.database.grammar.words import listed_stems, listed_verbs, listed_words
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
    verbs = [*database_verbs(replace(database, stems=stems)), *listed_verbs(words)]
    stems += [*_participles(verbs, stems), *_verbal_nouns(verbs, stems)]
    database = replace(database, stems=[*stems, *_spoken_nominals(stems), *listed_stems(words)])
    database = with_whole_verbs(with_whole_nominals(database), verbs)
    return with_defective_spellings(replace(database, stems=_with_rare_roots_marked(with_real_roots(database.stems))))
