"""BilBOWA (Gouws et al. 2015): skipgram in each language, trained jointly with steps on sentence pairs."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from morphemb.bitext.aligner import Aligner
from morphemb.bitext.counting import count_links
from morphemb.corpus.build import Sources, input_paths, open_corpus
from morphemb.corpus.corpus import KIND as CORPUS_KIND
from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.catalog import model_class
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.models.settings import HYBRID_AS_COMPOSED
from morphemb.embeddings.objectives.crosslingual import Contrast, SentenceMeans
from morphemb.embeddings.objectives.objective import Objective
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.settings import (
    BILINGUAL_PRESETS,
    DEFAULT_PRESET,
    CrossLingualSettings,
    SkipgramSettings,
    given_options,
    left_to_size,
    with_preset,
)
from morphemb.embeddings.training.keywords import BilingualKeywords, split_run_keywords
from morphemb.embeddings.training.run import Run, open_run
from morphemb.embeddings.training.sizing import fit_to_size, report_choice
from morphemb.io.options import ParallelOptions
from morphemb.io.parallel import ParallelInput, read_parallel, within_length
from morphemb.io.sources import Sentences, list_inputs
from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.ragged import Ragged, ranges
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import StrPath, artefact_kind, stored_text
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import KIND, BilingualVectors
from morphemb.vectors.link_counts import LinkCounts
from morphemb.vectors.settings import ALIGNED
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import StoredLines

_PAIRS_ALIGNED_AT_ONCE = 16_384
_CASED_SCRIPTS = frozenset({"LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN"})


def train_bilbowa(
    source: ParallelInput,
    target: ParallelInput | None = None,
    *,
    mono_source: Sources | None = None,
    mono_target: Sources | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    preset: str | None = None,
    config: StrPath | None = None,
    **options: Unpack[BilingualKeywords],
) -> BilingualVectors:
    """Train vectors of two languages in one space, on parallel text as `read_parallel` takes it.

    The sides are Arabic and English unless their Pipelines say otherwise. `mono_source` and `mono_target` are more text
    for skipgram alone. `preset`, `config`, `output` and the keywords for checkpoints and workers are as in `train`.
    """
    running, given = split_run_keywords(options)
    given = given_options({**given, "preset": preset}, config)
    preset = given.pop("preset", DEFAULT_PRESET)
    given = with_preset(BILINGUAL_PRESETS, preset, given)
    common, joint, reading = sort_settings(given, SkipgramSettings, CrossLingualSettings, ParallelOptions)
    settings, cross, sized = SkipgramSettings(**common), CrossLingualSettings(**joint), left_to_size(given)
    monos = [[] if _is_absent(mono) else list_inputs(mono) for mono in (mono_source, mono_target)]
    # A list is text in memory, unless it is (source, target).
    sides = [*source] if target is None and isinstance(source, list | tuple) and len(source) == 2 else [source, target]

    with open_run(KIND, [input_paths([*sides, *monos[0], *monos[1]]), config], **running) as run, ExitStack() as stack:
        monos = [[Corpus.load(item) if _is_corpus_folder(item) else item for item in mono] for mono in monos]
        raw = {"lowercase": not cross.keep_case, "keep_contractions": preset != "paper"}
        pipelines = (
            _side_pipeline(source_pipeline, DEFAULT_SOURCE, monos[0], raw),
            _side_pipeline(target_pipeline, DEFAULT_TARGET, monos[1], raw),
        )
        languages, any_script = (pipelines[0].lang, pipelines[1].lang), any(each.pretokenized for each in pipelines)
        lines = read_parallel(source, target, languages=languages, any_script=any_script, **reading)
        names, count = (cross.source_model, cross.target_model), len(lines[0])
        shared: dict[str, Any] = {"threads": run.threads, "progress": run.progress}
        shared |= {name: reading.get(name) for name in ("encoding", "column")}
        # The pairs come first, so that pair i is sentence i of both corpora. A spent iterator frees its list.
        texts = [[Sentences(iter(side)), *mono] for side, mono in zip(lines, monos, strict=True)]
        del lines
        corpora = [
            stack.enter_context(open_corpus(text, pipeline, lemmas=_needs_lemmas(name), **shared))
            for text, pipeline, name in zip(texts, pipelines, names, strict=True)
        ]
        # Merging has made a stored corpus read its strings and tokens, which are of no more use.
        del texts, monos
        return _train(corpora, count, settings, cross, {"preset": preset, "chosen_by_size": sized}, run)


def _is_absent(text: object) -> bool:
    return text is None or (isinstance(text, list | tuple) and not text)


def _is_corpus_folder(item: object) -> bool:
    return isinstance(item, str | os.PathLike) and artefact_kind(item) == CORPUS_KIND


def _side_pipeline(given: Pipeline | None, lang: str, mono: Sequence[object], raw: dict[str, bool]) -> Pipeline:
    """A corpus among the side's text brings its Pipeline. Otherwise raw text gets the `raw` settings that are on."""
    for item in mono:
        if isinstance(item, Corpus):
            return given or item.pipeline
    pipeline = given or Pipeline(lang)
    changes: dict[str, Any] = {name: True for name, is_on in raw.items() if is_on and not pipeline.pretokenized}
    if pipeline.language.scripts and _CASED_SCRIPTS.isdisjoint(pipeline.language.scripts):
        # Its only capitals are those of foreign names, which a translator that starts from these vectors must copy.
        changes.pop("lowercase", None)
    return replace(pipeline, **changes)


def _needs_lemmas(name: str) -> bool | None:
    return None if name == "auto" else model_class(name).needs_lemmas


def _side_model(name: str, corpus: Corpus) -> Model:
    name = name if name != "auto" else "hybrid" if corpus.pipeline.has_lemmas else "fasttext"
    # The pairs align the vectors as they are composed in training, so nothing may be added afterwards.
    return model_class(name)(**(HYBRID_AS_COMPOSED if name == "hybrid" else {}))


def _side_settings(settings: SkipgramSettings, sized: list[str], corpora: Sequence[Corpus]) -> list[SkipgramSettings]:
    """The sides share their epochs, which follow the larger one."""
    sides = [fit_to_size(settings, sized, "bilbowa", len(corpus.tokens)) for corpus in corpora]
    sides = [replace(side, epochs=min(each.epochs for each in sides)) for side in sides]
    for side, corpus, name in zip(sides, corpora, ("source", "target"), strict=True):
        report_choice(side, sized, len(corpus.tokens), f"{name} tokens")
    return sides


def _train(
    corpora: Sequence[Corpus],
    count: int,
    settings: SkipgramSettings,
    cross: CrossLingualSettings,
    origin: dict[str, Any],
    run: Run,
) -> BilingualVectors:
    """Train on corpora whose first `count` sentences are pairs. `origin` says where the settings came from."""
    spans, pair_counts = _choose_pairs(corpora[0], corpora[1], count, cross)
    rng = np.random.default_rng(settings.seed)
    side_settings = _side_settings(settings, origin["chosen_by_size"], corpora)
    # A cached vector passes on only part of what the pairs teach it, and forms outside the pairs depend on that.
    source, target = (
        Skipgram(_side_model(model, corpus), corpus, own, run.threads, rng, name=f"{name} loss", cached=False)
        for name, model, corpus, own in zip(
            ("source", "target"), (cross.source_model, cross.target_model), corpora, side_settings, strict=True
        )
    )
    settings = source.settings
    steps = (
        (SentenceMeans, cross.mean_passes, cross.mean_weight),
        (Contrast, cross.contrast_passes, cross.contrast_weight),
    )
    ties: list[Objective] = [
        kind((source, target), spans, passes * settings.epochs, weight * settings.lr, cross.pair_sample, rng)
        for kind, passes, weight in steps
        if passes
    ]

    def finish(losses: np.ndarray) -> BilingualVectors:
        record = {
            "settings": {**origin, **asdict(settings), **asdict(cross)},
            "pairs": pair_counts,
            "losses": {tie.name: row.tolist() for tie, row in zip(ties, losses[2:], strict=True)},
        }
        sides = source.vectors(losses[0]), target.vectors(losses[1])
        for side in sides:
            side.settings["chosen_by_size"] = origin["chosen_by_size"]
        links = _count_links(sides, corpora, spans, run.threads) if cross.retrieval == ALIGNED else None
        return BilingualVectors(*sides, cross.retrieval, record, links)

    signature = {
        "source text or preprocessing": corpora[0].digest,
        "target text or preprocessing": corpora[1].digest,
        **asdict(settings),
        **{f"target {name}": value for name, value in asdict(target.settings).items()},
        **asdict(cross),
    }
    size = source.saved_bytes + target.saved_bytes
    return run.train([source, target, *ties], settings.epochs, signature, size, BilingualVectors, finish, _check_tied)


def _count_links(sides: Sequence[Vectors], corpora: Sequence[Corpus], spans: np.ndarray, threads: int) -> LinkCounts:
    """Align the pairs with the finished vectors."""
    aligner, token_ids = Aligner(sides[0], sides[1], threads), []
    for table, corpus, stop in zip(aligner.tables, corpora, spans[-1, :, 1].tolist(), strict=True):
        entries = np.flatnonzero(np.bincount(corpus.tokens[:stop]))
        # Entries are in order of frequency, so a word's first one has its commonest lemma.
        words, firsts = np.unique(corpus.entry_words[entries], return_index=True)
        lemmas = corpus.entry_lemmas[entries[firsts]]
        table.add_tokens(_lines_at(corpus.folder / "words.txt", words), _lines_at(corpus.folder / "lemmas.txt", lemmas))
        token_ids.append(words.searchsorted(corpus.entry_words).astype(np.int32))

    def tokens(some: np.ndarray, side: int) -> Ragged:
        starts, lengths = some[:, side, 0], some[:, side, 1] - some[:, side, 0]
        return Ragged.from_lengths(lengths, token_ids[side][corpora[side].tokens[ranges(starts, lengths)]])

    batches = np.array_split(spans, -(-len(spans) // _PAIRS_ALIGNED_AT_ONCE))
    return count_links(aligner, ((tokens(some, 0), tokens(some, 1)) for some in batches))


def _lines_at(path: Path, numbers: np.ndarray) -> list[str]:
    """A large corpus's whole lists of strings would add a hundred megabytes to the run's peak."""
    return list(map(StoredLines(stored_text(path)).__getitem__, numbers.tolist()))


def _check_tied(losses: np.ndarray) -> None:
    if not losses[2:].any():
        raise MorphembError(
            "No pair kept a word on both sides, so nothing ties the languages together. "
            "For very short text, use --pair-sample 0 --min-count 1."
        )


def _choose_pairs(
    source: Corpus, target: Corpus, count: int, cross: CrossLingualSettings
) -> tuple[np.ndarray, dict[str, int]]:
    """The spans [pair, side, (start, stop)] of the pairs to train on, and how many were used and left out."""
    starts = np.column_stack([corpus.sentence_starts[: count + 1] for corpus in (source, target)])
    lengths = np.diff(starts, axis=0)
    kept = within_length(lengths[:, 0], lengths[:, 1], cross.max_length, cross.min_length, cross.max_ratio)
    used, empty = int(kept.sum()), int((lengths.min(axis=1) == 0).sum())
    counts = {"used": used, "empty": empty, "filtered": count - used - empty}
    if not used:
        raise MorphembError(
            f"No pair is left to train on: of {count:,}, {empty:,} have an empty side and {count - empty:,} are "
            "outside the length limits."
        )
    note(f"Pairs: {used:,} used, {empty:,} with an empty side, {counts['filtered']:,} outside the length limits.")
    return np.stack([starts[:-1], starts[1:]], axis=2)[kept], counts
