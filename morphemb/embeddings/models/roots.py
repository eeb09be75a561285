"""Lemmas of one root lend each other meaning: a rare verb learns from its verbal noun and its participles.

N-grams miss most of these relatives, since the radicals are not adjacent. One root can have unrelated senses, so a
relative counts only as far as the text already puts it near. Names are left out, since their roots are accidents.
"""

import numpy as np
from scipy import sparse

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.inflection import NAME_TAG
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tables import LemmaTable

# Added to the sum of the relatives' weights, so that a few rare or distant ones move a lemma little.
_PRIOR_WEIGHT = 5.0


class RootFamilies:
    """The pairs of lemmas that share a root."""

    def __init__(self, corpus: Corpus, size: int, lemmas: LemmaTable) -> None:
        spellings = corpus.spellings_of(corpus.first_words(size))
        roots = np.array(_roots(lemmas, spellings, corpus.pipeline.without_context), str)
        self._rows = np.flatnonzero(roots != "")
        families = np.unique(roots[self._rows], return_inverse=True)[1]
        size = len(families)
        members = sparse.csr_array((np.ones(size, bool), (np.arange(size), families)), (size, size))
        first, second = (members @ members.T).nonzero()
        self._pairs = first[first != second], second[first != second]
        self._weights = np.sqrt(lemmas.counts[self._rows], dtype=np.float32)

    def add_to(self, matrix: np.ndarray, weight: float) -> None:
        """Add to each lemma's row `weight` times a weighted mean of its relatives' centred rows."""
        first, second = self._pairs
        if not len(first):
            return
        rows = matrix[self._rows]
        rows -= rows.mean(axis=0)
        units, weights = unit_rows(rows), self._weights[second]
        for block in row_blocks(np.broadcast_to(units[0], (len(first), units.shape[1]))):
            weights[block] *= np.vecdot(units[first[block]], units[second[block]]).clip(0)
        relatives = sparse.csr_array((weights, (first, second)), (len(rows),) * 2)
        matrix[self._rows] += weight * (relatives @ rows) / (relatives.sum(axis=1) + _PRIOR_WEIGHT)[:, None]


def _roots(lemmas: LemmaTable, spellings: list[str], pipeline: Pipeline) -> list[str]:
    """Each lemma's root, by the likeliest analysis of its commonest form. Empty for a name, or if it has none."""
    names, roots = np.array(lemmas.lemmas, object), [""] * len(lemmas.lemmas)
    # Only the form tells الرباط, the city, from رباط, a bond.
    forms, commonest = names.copy(), lemmas.commonest_forms()
    forms[lemmas.usual_lemmas(len(spellings))[commonest]] = np.array(spellings, object)[commonest]
    candidates = pipeline.word_candidates(forms.tolist())
    owners = np.repeat(np.arange(len(names)), np.diff(candidates.offsets))
    fitting = np.flatnonzero(np.array(candidates.lemmas, object) == names[owners])
    rows = fitting[np.unique(owners[fitting], return_index=True)[1]]
    rows = rows[np.array([tag.pos != NAME_TAG for tag in candidates.tags], bool)[candidates.tag_ids[rows]]]
    for owner, root in zip(owners[rows].tolist(), candidates.analyses(rows.tolist()).roots, strict=True):
        roots[owner] = root
    return roots
