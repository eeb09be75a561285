"""A glossary of a parallel text: its words and terms, with their translations, counts and examples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple, Unpack

import numpy as np

from morphemb.bitext.aligner import Aligner
from morphemb.bitext.inputs import Model, open_model, open_pairs
from morphemb.bitext.phrase_writing import PhraseWriter
from morphemb.bitext.phrases import PHRASE_PAIR, Vocabulary, combined, count_phrases, groups, merge_phrases
from morphemb.bitext.settings import GlossarySettings
from morphemb.bitext.spool import two_spools
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput
from morphemb.runtime.arguments import string_list
from morphemb.runtime.threads import thread_count
from morphemb.vectors.bilingual import is_dictionary_word
from morphemb.vectors.sounds import number_value

# A translation must have this share of its term's uses, and the term this share of the translation's.
_LEAST_SHARE, _LEAST_BACK_SHARE = 0.1, 0.02
# Several words are a term if they come together this often, this many times more often than by chance, and in this
# share of the uses of the rarer of their first and last words.
_LEAST_TERM_COUNT, _LEAST_LIFT, _LEAST_COHESION = 3, 20, 0.1
# A term that has this share of its uses inside a longer one is only a part of that.
_NESTED_SHARE = 0.8


class GlossaryRow(NamedTuple):
    """`count` is how often the term was translated so, and `share` is that part of all its translations."""

    term: str
    translation: str
    share: float
    count: int  # type: ignore[assignment]
    example: str
    translated_example: str


class _Choices(NamedTuple):
    """Columns with an item for each translation of each term.

    `shown` is the phrase pair with the term's commonest spelling, and `examples` the one with the translation's.
    `lemma_uses` counts the times that the translation was written as its lemma.
    """

    terms: np.ndarray
    totals: np.ndarray
    counts: np.ndarray
    shown: np.ndarray
    examples: np.ndarray
    lemma_uses: np.ndarray


def _choose(
    pairs: np.ndarray, writers: Sequence[PhraseWriter], settings: GlossarySettings, asked: list[int]
) -> _Choices:
    """The translations that are used often enough, by falling counts of their terms and then of themselves."""
    side, other = writers[0].side, writers[1].side
    terms, counts = pairs["lemmas" if settings.lemmas else "words"][:, side], pairs["count"].astype(np.int64)
    # The commonest way to write a pair shows it, and of equals the one with the best example.
    costs = pairs["cost"] - (counts << 16)
    examples, together, choices = groups(combined(terms, pairs["lemmas"][:, other]), costs, counts)
    lemma_uses = np.bincount(choices, counts * (pairs["words"] == pairs["lemmas"])[:, other], len(examples))
    shown, totals, numbers = groups(terms, -_totals(pairs["written"][:, side], counts), counts)
    shown, totals = shown[numbers[examples]], totals[numbers[examples]]
    back_shares = _totals(combined(*pairs["lemmas"].T), counts) / _totals(pairs["lemmas"][:, other], counts)

    kept = (together >= _LEAST_SHARE * totals) & (back_shares[examples] >= _LEAST_BACK_SHARE)
    if asked:
        kept &= np.isin(terms[examples], np.array(asked, np.uint64))
    else:
        has_one_word = pairs["lengths"][examples].min(axis=1) == 1
        kept &= together >= settings.min_count
        kept &= has_one_word | _is_cohesive(writers[0].vocabulary, pairs["edges"][examples, side], totals)
    order = np.lexsort((examples, -together, shown, pairs["line"][shown], -totals))
    order = order[kept[order]]
    chosen = examples[order]
    return _Choices(
        terms[chosen], totals[order], together[order], pairs[shown[order]], pairs[chosen], lemma_uses[order]
    )


def _without_exchanged(pairs: np.ndarray, vocabularies: Sequence[Vocabulary]) -> np.ndarray:
    """Two words that nearly always come together may be linked to each other's translations. Their other uses tell."""
    keys, counts = combined(*pairs["lemmas"].T), pairs["count"]
    is_single, is_double = ((pairs["lengths"] == size).all(axis=1) for size in (1, 2))
    known, places = np.unique(keys[is_single], return_inverse=True)
    sums = np.append(np.bincount(places, counts[is_single]), 0)
    source, target = (own.lemma_hashes[pairs["edges"][is_double, side]] for side, own in enumerate(vocabularies))
    # [way, phrase, word]: the words matched in order, and in the opposite order.
    ways = np.stack([combined(source, target), combined(source, target[:, ::-1])])
    uses = sums[np.where(np.isin(ways, known), known.searchsorted(ways), -1)]
    together, others = _totals(keys[is_double], counts[is_double]), uses[::-1]
    is_used = (uses.min(axis=2) >= _NESTED_SHARE * together) & (uses.min(axis=2) > others.max(axis=2))
    apart = (uses - together[:, None]).clip(0).sum(axis=2)
    exchanged = ways[is_used & (others.sum(axis=2) > 2 * (apart + 1))]
    return np.asarray(pairs[~(is_single & np.isin(keys, exchanged))])


def _totals(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each item, the sum of the counts of all that have its key."""
    places = np.unique(keys, return_inverse=True)[1]
    return np.asarray(np.bincount(places, counts)[places])


def _is_cohesive(vocabulary: Vocabulary, edges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    uses = _totals(vocabulary.lemma_hashes, vocabulary.counts)[edges]
    is_surprising = counts * vocabulary.counts.sum() >= _LEAST_LIFT * uses.prod(axis=1)
    return np.asarray((counts >= _LEAST_TERM_COUNT) & is_surprising & (counts >= _LEAST_COHESION * uses.min(axis=1)))


def _rows(
    choices: _Choices, writers: Sequence[PhraseWriter], settings: GlossarySettings
) -> dict[int, list[GlossaryRow]]:
    terms = writers[0].phrases(choices.shown, settings.lemmas, keep_words=True)
    uninflected = writers[0].are_uninflected(choices.examples) & (choices.lemma_uses == 0) if settings.lemmas else None
    translations = writers[1].phrases(choices.examples, settings.lemmas, like_lemmas=uninflected)
    columns = (
        choices.terms.tolist(),
        choices.totals.tolist(),
        choices.counts.tolist(),
        choices.examples["line"].tolist(),
    )
    found: dict[int, list[GlossaryRow]] = defaultdict(list)
    for term, translation, key, total, count, line in zip(terms, translations, *columns, strict=True):
        rows = found[key]
        is_new = len(rows) < settings.k and all(translation.casefold() != row.translation.casefold() for row in rows)
        if is_new and is_dictionary_word(term) and is_dictionary_word(translation):
            examples = (writer.spool[line] for writer in writers)
            rows.append(GlossaryRow(term, translation, count / total, count, *examples))
    return found


def _whole_terms(terms: list[list[GlossaryRow]], writers: Sequence[PhraseWriter]) -> Iterator[list[GlossaryRow]]:
    """Leave out the phrases that are clauses, hold numbers or are only parts of longer ones, and repeated terms."""
    phrases = [rows[0] for rows in terms if " " in rows[0].term and " " in rows[0].translation]
    has_verbs = writers[0].have_verbs([row.term for row in phrases])
    has_verbs |= writers[1].have_verbs([row.translation for row in phrases])
    left_out = {row.term for row in compress(phrases, has_verbs)}
    left_out |= {rows[0].term for rows in terms if any(map(number_value, rows[0].term.split()))}
    inside: dict[str, int] = defaultdict(int)
    for row in compress(phrases, ~has_verbs):
        words = row.term.casefold().split()
        for size in range(2, len(words)):
            for part in (" ".join(words[:size]), " ".join(words[-size:])):
                inside[part] = max(inside[part], row.count)
    for rows in terms:
        if rows[0].term not in left_out and inside[rows[0].term.casefold()] < _NESTED_SHARE * rows[0].count:
            left_out.add(rows[0].term)
            yield rows


def glossary_terms(
    model: Model,
    source: ParallelInput,
    target: ParallelInput | None,
    terms: list[str],
    settings: GlossarySettings,
    options: ParallelOptions,
    threads: int | None,
) -> list[list[GlossaryRow]]:
    """The rows of each term. If `terms` are given, there is a list for each, which is empty if it was not found."""
    vectors = open_model(model)
    aligner = Aligner(vectors.source, vectors.target, thread_count(threads))
    vocabularies, parts, done = list(map(Vocabulary, aligner.tables)), [np.zeros(0, PHRASE_PAIR)], 0
    with two_spools() as spools:
        for lines in open_pairs(vectors, source, target, options).batches:
            sides = aligner.encode(lines)
            for vocabulary, spool, encoded, own in zip(vocabularies, spools, sides, lines, strict=True):
                vocabulary.update(encoded)
                spool.extend(own)
            parts.append(count_phrases(aligner, vocabularies, sides, settings.max_words, done))
            done += len(lines.source)
            if sum(map(len, parts)) > 2 * len(parts[0]):
                parts = [merge_phrases(np.concatenate(parts))]
        writers = list(map(PhraseWriter, (0, 1), vocabularies, spools))[:: -1 if settings.reverse else 1]
        asked = [writers[0].vocabulary.key(term, settings.lemmas) for term in terms]
        pairs = _without_exchanged(merge_phrases(np.concatenate(parts)), vocabularies)
        found = _rows(_choose(pairs, writers, settings, asked), writers, settings)
        if asked:
            return [found[key] for key in asked]
        return list(islice(_whole_terms(list(filter(None, found.values())), writers), settings.top))


def build_glossary(
    model: Model,
    source: ParallelInput,
    target: ParallelInput | None = None,
    *,
    terms: Iterable[str] = (),
    k: int = GlossarySettings.k,
    reverse: bool = GlossarySettings.reverse,
    top: int | None = GlossarySettings.top,
    lemmas: bool = GlossarySettings.lemmas,
    min_count: int = GlossarySettings.min_count,
    max_words: int = GlossarySettings.max_words,
    threads: int | None = None,
    **options: Unpack[ParallelKeywords],
) -> list[GlossaryRow]:
    """The words and terms of parallel text, given as `read_parallel` takes it, with their translations there.

    The most frequent term is first, and stop words are left out. `terms` lists only those, however rare they are.
    """
    settings = GlossarySettings(k, reverse, top, lemmas, min_count, max_words)
    reading = ParallelOptions.given(options)
    found = glossary_terms(model, source, target, string_list(terms, "terms"), settings, reading, threads)
    return [row for rows in found for row in rows]
