"""Writing a corpus's files, from text or from other corpora."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from morphemb.corpus.choosing import ChosenScan, choose_in_context
from morphemb.corpus.corpus import FORMAT_VERSION, KIND, SPELLINGS, Corpus, checksum
from morphemb.corpus.ranking import rank_entries
from morphemb.corpus.scanning import Scan, scan_streams
from morphemb.io.sources import BlockStream, TextFiles
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note, progress_bar
from morphemb.runtime.storage import write_manifest, write_strings
from morphemb.text import entries
from morphemb.text.pipeline import Expansion, Pipeline, Token
from morphemb.text.strings import gather

_TOKENS_IN_A_BLOCK = 1 << 16
_STRINGS_WORTH_A_NOTE = 200_000


def _write_header(stream: BinaryIO, dtype: str, length: int) -> None:
    np.lib.format.write_array_header_1_0(stream, {"descr": dtype, "fortran_order": False, "shape": (length,)})


def _write_corpus(folder: Path, scan: Scan | ChosenScan, expansion: Expansion, tag: str | None) -> None:
    ranked = rank_entries(expansion, scan.counts)
    (folder / "words.txt").write_bytes(ranked.words)
    (folder / "lemmas.txt").write_bytes(ranked.lemmas)
    write_strings(folder / "lemma_roots.txt", ranked.lemma_roots)
    if expansion.spellings:
        write_strings(folder / SPELLINGS, sorted(map(" ".join, expansion.spellings.items())))
    for name in ("entry_words", "entry_lemmas", "entry_counts", "entry_analyzed"):
        np.save(folder / f"{name}.npy", getattr(ranked, name))

    with (folder / "tokens.npy").open("wb") as tokens, (folder / "sentence_starts.npy").open("wb") as starts:
        _write_header(tokens, "<i4", int(ranked.entry_counts.sum()))
        _write_header(starts, "<i8", scan.lines + 1)
        starts.write(np.int64(0).tobytes())
        written = 0
        for ids, line_ends in scan.replay(expansion.offsets, ranked.entry_ids):
            tokens.write(ids.data)
            starts.write((line_ends + written).data)
            written += len(ids)

    pipeline = expansion.pipeline.save(folder)
    sums = {path.name: checksum(path) for path in sorted(folder.iterdir()) if path.suffix in (".txt", ".npy")}
    write_manifest(folder, KIND, FORMAT_VERSION, {"pipeline": pipeline, "tag": tag, "crc32": sums})


def encode_text(
    text: TextFiles, folder: Path, pipeline: Pipeline, threads: int, *, learn: bool, needs_tags: bool, progress: bool
) -> None:
    written: Counter[str] = Counter()
    with ExitStack() as stack:
        with progress_bar("Reading", text.size and text.size / 1e6, "MB", progress) as advance:
            streams = entries.text_streams(text, pipeline, lambda size: advance(size / 1e6), written)
            scan = stack.enter_context(scan_streams(streams, threads, folder))
        text.report_columns()
        if not scan.strings:
            raise MorphembError(f"There are no words in {text.name}.")
        entries.check_language(text, pipeline, scan.strings, scan.counts)
        if pipeline.has_lemmas and len(scan.strings) > _STRINGS_WORTH_A_NOTE:
            note(f"Analysing {len(scan.strings):,} distinct strings.")
        tokens: Scan | ChosenScan = scan
        if model := pipeline.processor.context_model:
            strings = list(map(entries.in_script(text, pipeline), scan.strings))
            tokens, expansion = stack.enter_context(
                choose_in_context(scan, strings, pipeline, model, threads, learn, folder)
            )
        else:
            expansion = entries.expand_strings(
                text, pipeline, scan.strings, scan.counts, threads, learn=learn, spellings=True
            )
        if not len(expansion.entry_ids):
            raise MorphembError(f"No words are left in {text.name} after normalising and dropping stop words.")
        if written:
            expansion = replace(expansion, spellings=entries.written_spellings(pipeline, written, threads))
        if needs_tags:
            entries.check_tags(text, expansion)
        _write_corpus(folder, tokens, expansion, text.tag)


def _packed_blocks(corpus: Corpus) -> Iterator[bytes]:
    columns = corpus.entry_words.tolist(), corpus.entry_lemmas.tolist(), corpus.entry_analyzed.tolist()
    tokens = (
        Token(corpus.words[word], corpus.lemmas[lemma], corpus.lemma_roots[lemma], analyzed)
        for word, lemma, analyzed in zip(*columns, strict=True)
    )
    values = np.frombuffer(bytearray(" ".join(["\n", *map(entries.pack_token, tokens), ""]).encode()), np.uint8)
    stops = np.flatnonzero(values == ord(" ")) + 1
    runs = np.stack([np.concatenate([[0], stops[:-1]]), stops], axis=1)
    line_ends = corpus.sentence_starts[1:]
    for start in range(0, len(corpus.tokens) + 1, _TOKENS_IN_A_BLOCK):
        stop = start + _TOKENS_IN_A_BLOCK
        first, last = np.searchsorted(line_ends, [start, stop])
        ids = np.insert(corpus.tokens[start:stop] + 1, line_ends[first:last] - start, 0)
        yield gather(ids, runs, values)[0].tobytes()


def _merged_spellings(corpora: Sequence[Corpus]) -> dict[str, str]:
    """Each corpus votes for its spelling of a word with the word's count."""
    respelt = set().union(*(corpus.respellings for corpus in corpora))
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for corpus in corpora:
        for word, count in zip(corpus.words, corpus.word_counts.tolist(), strict=True):
            if word in respelt:
                votes[word][corpus.respellings.get(word, word)] += count
    return {word: best for word, tally in votes.items() if (best := max(tally, key=tally.__getitem__)) != word}


def merge_corpora(corpora: Sequence[Corpus], folder: Path, threads: int) -> None:
    """Every token keeps its lemma. What the first corpus's Pipeline learnt applies to later queries."""
    streams = [BlockStream(_packed_blocks(corpus), len(corpus.tokens)) for corpus in corpora]
    with scan_streams(streams, threads, folder) as scan:
        expansion = entries.expand_packed(corpora[0].pipeline, scan.strings)
        _write_corpus(folder, scan, replace(expansion, spellings=_merged_spellings(corpora)), corpora[0].tag)
