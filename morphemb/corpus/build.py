"""Building a corpus, and opening whatever a user gives for training as one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from morphemb.corpus.corpus import KIND, Corpus
from morphemb.io.options import InputKeywords, InputOptions
from morphemb.io.sources import Sentences, TextFiles, TextInput, list_inputs
from morphemb.languages.language import GIVEN
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import staged_folder
from morphemb.runtime.progress import showing_notes
from morphemb.runtime.scratch import scratch_folder
from morphemb.runtime.settings import declared
from morphemb.runtime.storage import StrPath, artefact_kind
from morphemb.runtime.threads import thread_count
from morphemb.text.entries import pipeline_for
from morphemb.text.pipeline import Pipeline

Sources: TypeAlias = TextInput | Corpus


def _is_corpus(item: object) -> bool:
    return isinstance(item, Corpus) or (isinstance(item, str | os.PathLike) and artefact_kind(item) == KIND)


def input_paths(inputs: Sequence[Any]) -> list[object]:
    """The files and folders behind the items of `list_inputs`, which no output may replace."""
    held = (item.items if isinstance(item, Sentences) else item for item in inputs)
    return [item.folder if isinstance(item, Corpus) else item for item in held if not isinstance(item, list | tuple)]


def _differences(first: Pipeline, second: Pipeline, ignore: Sequence[str] = ()) -> str:
    pairs = {f.name: (getattr(first, f.name), getattr(second, f.name)) for f in declared(Pipeline)}
    return ", ".join(
        f"{name.replace('_', ' ')} {str(one)[:40]} and {str(other)[:40]}"
        for name, (one, other) in pairs.items()
        if one != other and name not in ignore
    )


def _check_agreement(corpora: Sequence[Corpus]) -> None:
    first = corpora[0]
    for other in corpora[1:]:
        tags = "" if first.tag == other.tag else f"tag {first.tag} and {other.tag}"
        data = "" if first.pipeline.fingerprint == other.pipeline.fingerprint else "the analyser's data changed"
        if differences := _differences(first.pipeline, other.pipeline, ["context"]) or tags or data:
            raise MorphembError(
                f"{first.folder} and {other.folder} were built with different settings ({differences}). "
                "Build one corpus from all the text."
            )


@dataclass(frozen=True)
class _Request:
    """`lemmas` is True where they are needed, and None where they are welcome."""

    pipeline: Pipeline | None
    lemmas: bool | None
    options: InputOptions
    threads: int
    progress: bool
    learn: bool = True

    def load(self, item: Corpus | StrPath) -> Corpus:
        corpus = item if isinstance(item, Corpus) else Corpus.load(item)
        if self.pipeline is not None:
            # Lemmas that were not asked for change no word.
            ignore = [] if self.pipeline.has_lemmas else ["analyzer"]
            # Context is on unless it is refused, so only a refusal says what the user wants.
            ignore += ["context"] if self.pipeline.context else []
            ignore += ["pretokenized"] if corpus.pipeline.analyzer == GIVEN else []
            if differences := _differences(corpus.pipeline, self.pipeline, ignore):
                raise MorphembError(
                    f"The settings of {corpus.folder} and those given differ ({differences}). "
                    "Leave the text options out to use the corpus's own, or give the text."
                )
        if self.options.tag and self.options.tag.lower() != (corpus.tag or "lemma"):
            raise MorphembError(f"{corpus.folder} was not built with --tag {self.options.tag}. Give the text instead.")
        if self.lemmas and not corpus.pipeline.has_lemmas:
            raise MorphembError(
                f"{corpus.folder} has no lemmas, which are needed here. Give the text instead, or build the corpus "
                "again with `morphemb corpus --lemmas`."
            )
        return corpus

    def encode(self, inputs: Sequence[Any], folder: Path) -> None:
        if any(map(_is_corpus, inputs)):
            self._merge(inputs, folder)
            return
        pipeline = self.pipeline or Pipeline()
        text = TextFiles(inputs, self.options, pipeline.lang, self.threads)
        pipeline = pipeline_for(text, pipeline, self.lemmas)
        # Numba loads only now, while the first file is already being decompressed.
        from morphemb.corpus.encoding import encode_text

        needs_tags = self.lemmas is not False
        encode_text(
            text, folder, pipeline, self.threads, learn=self.learn, needs_tags=needs_tags, progress=self.progress
        )

    def _merge(self, inputs: Sequence[Any], folder: Path) -> None:
        from morphemb.corpus.encoding import merge_corpora

        stored = [self.load(item) for item in inputs if _is_corpus(item)]
        _check_agreement(stored)
        like_stored = replace(self, pipeline=stored[0].pipeline, lemmas=False, learn=False)
        remaining, parts = iter(stored), list[Corpus]()
        with ExitStack() as stack:
            for is_corpus, group in groupby(inputs, _is_corpus):
                if is_corpus:
                    parts.extend(next(remaining) for _ in group)
                else:
                    parts.append(stack.enter_context(like_stored.temporary_corpus(list(group), folder)))
            _check_agreement(parts)
            merge_corpora(parts, folder, self.threads)

    @contextmanager
    def temporary_corpus(self, inputs: Sequence[Any], parent: Path | None = None) -> Iterator[Corpus]:
        with scratch_folder(parent) as folder:
            self.encode(inputs, folder)
            with closing(Corpus.load(folder)) as corpus:
                yield corpus


def build_corpus(
    sources: Sources,
    output: StrPath,
    pipeline: Pipeline | None = None,
    *,
    lemmas: bool | None = None,
    threads: int | None = None,
    force: bool = False,
    progress: bool = False,
    **options: Unpack[InputKeywords],
) -> Corpus:
    """Encode text or other corpora into the folder `output`.

    A string, alone or in a list, is the path of a file, folder or corpus. Text in memory is Sentences, a Series, an
    array, a generator, lists of tokens, or a DataFrame with `column`.

    By default it has lemmas if the language has an analyser; `lemmas=False` adds none, and `lemmas=True` insists.
    """
    request = _Request(pipeline, lemmas, InputOptions.given(options), thread_count(threads), progress)
    inputs = list_inputs(sources)
    with showing_notes(progress), staged_folder(output, force, kind=KIND, inputs=input_paths(inputs)) as folder:
        request.encode(inputs, folder)
    return Corpus.load(output)


@contextmanager
def open_corpus(
    sources: Sources,
    pipeline: Pipeline | None = None,
    *,
    lemmas: bool | None,
    threads: int | None = None,
    progress: bool = False,
    learn: bool = True,
    **options: Unpack[InputKeywords],
) -> Iterator[Corpus]:
    """One stored corpus as it is; anything else encoded in a temporary folder.

    `learn=False` keeps what `pipeline` has learnt, as for a test set.
    """
    request = _Request(pipeline, lemmas, InputOptions.given(options), thread_count(threads), progress, learn)
    inputs = list_inputs(sources)
    if len(inputs) == 1 and _is_corpus(inputs[0]):
        yield request.load(inputs[0])
    else:
        with request.temporary_corpus(inputs) as corpus:
            yield corpus
