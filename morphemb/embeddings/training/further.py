"""Skipgram that starts from earlier vectors, and keeps what they know.

Plain SGD soon forgets: a row follows its latest few hundred examples, however many came before, and the output row of
a word that the new text lacks is only ever pushed away as a negative. So each row takes only a share of its updates:
the new text's share of all the tokens that have used it. A new word learns freely, and a row that the new text never
uses stays as it was.
"""

import numpy as np

from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.training.seeding import seed_weights
from morphemb.vectors.vectors import Vectors


class FurtherSkipgram(Skipgram):
    """Its corpus comes from `with_earlier_counts`, and `new_counts` are the entry counts from before that."""

    def continue_from(self, earlier: Vectors, new_counts: np.ndarray, retain: float) -> None:
        """Put the rows of an earlier model of this kind in place of the random ones."""
        if earlier.training is not None:
            self.start_from(earlier, earlier.training)
        new, old = self._new_and_old(new_counts, retain)
        self._slow_inputs(new, old)
        shares, chances = _new_shares(self.count_targets(new), self.count_targets(old)), self._outputs.update_chances
        chances = np.pad(chances, (0, len(shares) - len(chances)), mode="edge")
        self._outputs = self._outputs._replace(update_chances=(chances * shares).astype(np.uint32))

    def seed_from(self, seed: Vectors, new_counts: np.ndarray, retain: float) -> None:
        """Make the words compose to the seed's vectors. It has no output rows, so those learn freely."""
        corpus, input_ids = self.corpus, self.text.input_ids
        trained = np.flatnonzero(input_ids >= 0)
        entries = trained[np.unique(input_ids[trained], return_index=True)[1]]
        size = int(np.count_nonzero(corpus.word_counts >= self.settings.min_count))
        words = corpus.spellings_of(corpus.first_words(size))
        seed_weights(self._weights, seed, words, corpus.entry_words[entries], self._targets[entries])
        self._slow_inputs(*self._new_and_old(new_counts, retain))

    def _new_and_old(self, new_counts: np.ndarray, retain: float) -> tuple[np.ndarray, np.ndarray]:
        new = np.pad(new_counts, (0, len(self.corpus.entry_counts) - len(new_counts)))
        return new, retain * (self.corpus.entry_counts - new)

    def _slow_inputs(self, new: np.ndarray, old: np.ndarray) -> None:
        inputs, input_ids = self.inputs, self.text.input_ids
        uses = [np.bincount(input_ids[input_ids >= 0], counts[input_ids >= 0]) for counts in (new, old)]
        for starts in inputs.starts:
            items = slice(starts[0], starts[-1])
            rows = inputs.rows[items]
            shares = _new_shares(*(np.bincount(rows, np.repeat(each, np.diff(starts))) for each in uses))
            inputs.update_chances[items] = np.rint(inputs.update_chances[items] * shares[rows])


def _new_shares(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(new, new + old, out=np.ones(len(new)), where=old > 0))
