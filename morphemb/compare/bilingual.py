"""Tables 1 and 4 to 6 of Alqaisi and O'Keefe (2019): word translation by size, sentence length and scheme."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np

from morphemb.compare.cells import Cache, Cell, Record, digest
from morphemb.compare.embeddings import corpus_cell
from morphemb.compare.experiment import Experiment, choose, choose_seeds
from morphemb.compare.inputs import File, Parallel, Paths, Text, changed_fields
from morphemb.compare.maps import MAP_WORDS, map_cell
from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.catalog import model_class
from morphemb.embeddings.training.bilingual_settings import preset_settings
from morphemb.io.parallel import check_languages, within_length
from morphemb.io.sources import Sentences
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.metrics.lexicon import evaluate_lexicon, read_dictionary
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors

PRESETS = ("paper", "default")
PAPER_DIMS = (100, 200, 300)
PAPER_SCHEMES = ("D0", "ATB", "D3")
PAPER_LENGTHS = ((5, 10), (17, 80))
PAPER_PAIRS = 24_000
_SET_BY_GRID = {"seed": "--seeds", "dim": "--dims", "min_length": "--lengths", "max_length": "--lengths"}

Length = tuple[int, int]


class Setup(NamedTuple):
    preset: str
    dim: int
    length: Length
    scheme: str

    def __str__(self) -> str:
        return f"{self.preset} {self.dim}, {self.length[0]}-{self.length[1]} tokens, {self.scheme}"


class BilingualExperiment(Experiment):
    """Train BilBOWA for each size, range of sentence lengths and scheme, and score it on `dictionary`.

    Skipgram always reads all the text; at most `pairs` pairs of each length tie the languages together. The default
    preset runs at the largest size only. `vectors` holds settings of `morphemb.train_bilbowa`.
    """

    name = "bilingual"

    def __init__(
        self,
        parallel: Paths,
        dictionary: StrPath,
        *,
        mono_source: Paths | None = None,
        mono_target: Paths | None = None,
        presets: Sequence[str] | None = None,
        dims: Sequence[int] = PAPER_DIMS,
        lengths: Sequence[Length] = PAPER_LENGTHS,
        schemes: Sequence[str] | None = None,
        pairs: int = PAPER_PAIRS,
        seeds: Sequence[int] = (1,),
        words: Sequence[str] | None = None,
        keep_stop_words: bool = False,
        vectors: Mapping[str, Any] | None = None,
        source_pipeline: Pipeline | None = None,
        target_pipeline: Pipeline | None = None,
        encoding: str | None = None,
    ) -> None:
        self.presets, self.seeds = choose("preset", presets, PRESETS), choose_seeds(seeds)
        self.dims, self.lengths = sorted(set(dims)), sorted({(low, high) for low, high in lengths})
        self.pairs, self.settings = pairs, dict(vectors or {})
        check_range("The number of pairs", pairs, 1, 10**12)
        if not self.dims or not self.lengths or not all(1 <= low <= high for low, high in self.lengths):
            raise MorphembError("Give sizes such as 100,300, and ranges of lengths such as 5-10,17-80.")
        for name in sorted(_SET_BY_GRID.keys() & self.settings.keys()):
            raise MorphembError(f"{name} is not a setting here. Choose it with {_SET_BY_GRID[name]}.")
        source = _prepared(source_pipeline or Pipeline("ar"), keep_stop_words)
        self.target = _prepared(target_pipeline or Pipeline("en"), keep_stop_words)
        usual = PAPER_SCHEMES if source.lang in ARABIC_LANGUAGES and source.scheme == "D0" else [source.scheme]
        self.sources = {each.scheme: each for each in (replace(source, scheme=name) for name in schemes or usual)}
        self.parallel = Parallel(parallel, encoding, source, self.target)
        self.mono = Text.of(mono_source, encoding), Text.of(mono_target, encoding)
        self.data = [*self.parallel.records("parallel text"), File.hashed(dictionary).record("dictionary")]
        self.data += self.mono[0].records("source text") + self.mono[1].records("target text")
        self.entries = read_dictionary(dictionary, encoding)
        headwords, translations = ([entry[side] for entry in self.entries] for side in (0, 1))
        check_languages(headwords, translations, source.lang, self.target.lang)
        known = list(dict.fromkeys(headwords))
        self.words = list(words or known[len(known) // (2 * MAP_WORDS) :: max(1, len(known) // MAP_WORDS)][:MAP_WORDS])
        self.options = {"presets": self.presets, "dims": self.dims, "lengths": self.lengths, "seeds": self.seeds}
        self.options |= {"schemes": list(self.sources), "pairs": pairs, "vectors": self.settings}

    def setups(self) -> list[Setup]:
        grid = map(Setup._make, product(self.presets, self.dims, self.lengths, self.sources))
        return [setup for setup in grid if setup.preset == "paper" or setup.dim == self.dims[-1]]

    def pairs_cell(self, scheme: str, length: Length) -> Cell:
        """Lengths are counted after preprocessing, so each scheme gets other pairs."""
        sides = enumerate((self.sources[scheme], self.target))
        corpora = [corpus_cell(self.parallel.side(side) + self.mono[side], pipeline) for side, pipeline in sides]

        def compute(cache: Cache, cell: Cell) -> Record:
            count = len(self.parallel.lines[0])
            sizes = [np.diff(Corpus.load(cache.model(corpus)).sentence_starts[: count + 1]) for corpus in corpora]
            fitting = np.flatnonzero(within_length(sizes[0], sizes[1], length[1], length[0]))
            if not len(fitting):
                raise MorphembError(
                    f"Under {scheme}, no pair has {length[0]} to {length[1]} tokens on both sides; the median source "
                    f"has {np.median(sizes[0]):.0f}. Choose other --lengths."
                )
            lines = np.sort(np.random.default_rng(0).permutation(fitting)[: self.pairs])
            counts = {"available": len(fitting), "pairs": len(lines)}
            for side, size, corpus in zip(("source", "target"), sizes, corpora, strict=True):
                counts |= {f"{side}_tokens": int(size[lines].sum()), f"all_{side}": cache.result(corpus)["tokens"]}
            return {"counts": counts, "lines": lines.tolist()}

        label = f"pairs: {length[0]}-{length[1]} tokens, {scheme}"
        return Cell("pairs", label, {"length": length, "most": self.pairs}, compute, corpora)

    def model_cell(self, setup: Setup, seed: int) -> Cell:
        chosen, options = self.pairs_cell(setup.scheme, setup.length), {**self.settings, "dim": setup.dim, "seed": seed}

        def compute(cache: Cache, cell: Cell) -> Record:
            from morphemb.embeddings.training.bilingual import train_bilbowa

            is_pair = np.isin(np.arange(len(self.parallel.lines[0])), cache.result(chosen)["lines"])
            source, target = (Sentences(list(compress(lines, is_pair))) for lines in self.parallel.lines)
            rest = [Sentences(list(compress(lines, ~is_pair))) for lines in self.parallel.lines]
            model = train_bilbowa(
                source,
                target,
                mono_source=[rest[0], *self.mono[0].sources()],
                mono_target=[rest[1], *self.mono[1].sources()],
                source_pipeline=self.sources[setup.scheme],
                target_pipeline=self.target,
                preset=setup.preset,
                threads=cache.threads,
                encoding=self.parallel.encoding,
                progress=cache.progress,
                **options,
            )
            model.save(cache.model(cell), force=True)
            return {"losses": {"source": model.source.losses, "target": model.target.losses} | model.training["losses"]}

        common, cross = preset_settings(setup.preset, options)
        names = {cross.source_model, cross.target_model}
        names = names - {"auto"} | {"hybrid", "fasttext"} if "auto" in names else names
        settings = {"dim": setup.dim, "seed": seed, **changed_fields(common), **asdict(cross)}
        settings |= {name: vars(model_class(name)()) for name in sorted(names)}
        return Cell("bilbowa", f"bilbowa: {setup}, seed {seed}", settings, compute, [chosen])

    def score_cell(self, setup: Setup, seed: int) -> Cell:
        trained = self.model_cell(setup, seed)

        def compute(cache: Cache, cell: Cell) -> Record:
            score = evaluate_lexicon(BilingualVectors.load(cache.model(trained)), self.entries)
            arrays = {name: getattr(score, name).astype(int).tolist() for name in ("hits", "covered", "counts")}
            return {**arrays, "dropped_entries": score.dropped_entries, "signature": score.signature}

        label = f"word translation: {setup}, seed {seed}"
        return Cell("lexicon", label, {"dictionary": digest(self.entries)}, compute, [trained])

    def map_cells(self) -> dict[str, Cell]:
        """For each preset's last setup, with the first seed."""
        last = {setup.preset: setup for setup in self.setups()}.values()
        return {str(setup): map_cell(self.model_cell(setup, self.seeds[0]), self.words) for setup in last}

    def cells(self) -> list[Cell]:
        pairs = [self.pairs_cell(scheme, length) for length, scheme in product(self.lengths, self.sources)]
        scores = [self.score_cell(setup, seed) for seed, setup in product(self.seeds, self.setups())]
        return [*pairs, *scores, *self.map_cells().values()]

    def figures(self, cache: Cache) -> Record:
        from morphemb.compare.bilingual_results import bilingual_figures

        return bilingual_figures(self, cache)


def _prepared(pipeline: Pipeline, keep_stop_words: bool) -> Pipeline:
    """Lower-cased as in `train_bilbowa`, and without stop words, as in the paper."""
    stop_words = None if keep_stop_words else pipeline.stop_words or "builtin"
    return replace(pipeline, lowercase=pipeline.lowercase or not pipeline.pretokenized, stop_words=stop_words)
