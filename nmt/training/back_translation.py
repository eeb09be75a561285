"""Back-translation: text in the target language, translated by a reverse model, becomes more training pairs.

The stages work in NAME.back-translation, beside the output, and each goes on from what it finds there. The pairs then
move into the translator's own folder, from which a resumed run reads them.
"""

import hashlib
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from morphemb.io.lines import split_lines
from morphemb.io.options import InputOptions
from morphemb.io.parallel import ParallelLines
from morphemb.io.sources import TextFiles, TextInput, list_inputs
from morphemb.languages.language import Language
from morphemb.runtime.errors import MorphembError, writing_to
from morphemb.runtime.output_checks import real_path
from morphemb.runtime.outputs import remove_folder, replacing_file, staged_folder
from morphemb.runtime.progress import note, progress_bar
from morphemb.runtime.storage import StrPath, artefact_kind, read_manifest, reading_artefact, write_manifest
from morphemb.text.pipeline import Pipeline
from nmt.data.selection import nearest_sentences
from nmt.data.sentences import split_sentences
from nmt.folder import ModelSpec, describe_translator
from nmt.settings import CHANGEABLE_SETTINGS, Settings
from nmt.training.preparation import RESUMING_FIX, BackTranslated, TranslatorInputs
from nmt.training.text import digest
from nmt.translator import Translator

KIND, FORMAT_VERSION = "back-translation", 1
PAIRS = "back-translated.json"
_CHOSEN, _REVERSE = "chosen.json", "reverse"
_PART = 5000
# Of --minutes. An epoch with back-translations costs twice the reverse model's.
_REVERSE_SHARE, _SAMPLING_SHARE = 0.25, 0.15


@dataclass(frozen=True)
class Running:
    """How to run the stages. `train` is `nmt.train`, with the device and threads filled in."""

    train: Callable[..., Translator]
    load: Callable[[Path], Translator]
    progress: bool


class BackTranslation:
    def __init__(self, output: StrPath, text: TextInput | None, resume: bool, force: bool) -> None:
        real = real_path(output)
        self._folder, self._resume, self._force = real.parent / f"{real.name}.{KIND}", resume, force
        self._text = None if text is None else list_inputs(text)
        is_started = artefact_kind(self._folder) == KIND
        self._started = read_manifest(self._folder, KIND, FORMAT_VERSION) if is_started and resume else None
        if is_started and not (resume or force):
            raise MorphembError(f"{self._folder} holds an unfinished run. Use --resume, or --force to start again.")

    @property
    def inputs(self) -> list[Any]:
        return self._text or []

    @property
    def is_replacing(self) -> bool:
        """Whether the run to resume was to replace a translator, which is then not the one to go on with."""
        return bool(self._started and self._started.get("force"))

    def resumed(self, folder: Path, stored: ModelSpec, reading: Mapping[str, Any]) -> BackTranslated | None:
        """The pairs of a run that has begun its last stage. It does not need the text again, but checks it if given."""
        record = stored.inputs.get("back_translation")
        if self._text is not None:
            language = stored.target.pipeline.language
            if not record or _MonolingualText(self._text, reading, language).digest() != record["digest"]:
                raise MorphembError(f"The run to resume was not given this --mono-tgt. {RESUMING_FIX}")
        if not record:
            return None
        if not (folder / PAIRS).exists():
            raise MorphembError(f"{folder} has no {PAIRS}, so it cannot be trained further. Use --force instead.")
        with reading_artefact(folder / PAIRS):
            return BackTranslated(ParallelLines(*json.loads((folder / PAIRS).read_bytes())), record)

    def made(
        self, inputs: TranslatorInputs, settings: Settings, reading: Mapping[str, Any], running: Running
    ) -> BackTranslated | None:
        if self._text is None:
            if self._started:
                raise MorphembError(f"The run to resume was given --mono-tgt. {RESUMING_FIX}")
            return None
        text = _MonolingualText(self._text, reading, inputs.pipelines[1].language)
        reverse = replace(settings, freeze=False, freeze_target=False, compose_unseen=False)
        signature = {name: value for name, value in asdict(reverse).items() if name not in CHANGEABLE_SETTINGS}
        signature |= {"training text": digest(*inputs.train), "dev text": digest(*inputs.dev)}
        if self._started:
            self._check(signature | {"--mono-tgt": text.digest()})
        else:
            self._choose(text, inputs, settings, signature)
        manifest = read_manifest(self._folder, KIND, FORMAT_VERSION)
        with reading_artefact(self._folder):
            chosen, seconds = json.loads((self._folder / _CHOSEN).read_bytes()), float(manifest["seconds"])
        seconds += self._train_reverse(inputs, reverse, running)
        sources, sampling = self._sample(chosen, settings, running)
        record = {
            "digest": manifest["signature"]["--mono-tgt"],
            "sentences": manifest["sentences"],
            "reverse_dev_bleu": describe_translator(self._folder / _REVERSE)["best"]["dev_bleu"],
            "seconds": seconds + sampling,
        }
        return BackTranslated(ParallelLines(sources, chosen[: len(sources)]), record)

    def _check(self, signature: Mapping[str, Any]) -> None:
        with reading_artefact(self._folder):
            before = dict((self._started or {})["signature"])
        for name, value in signature.items():
            if before.get(name) != value:
                is_setting = name.isidentifier()
                fault = f"has {name}={before.get(name)}, not {value}" if is_setting else f"was not given this {name}"
                raise MorphembError(f"The run to resume {fault}. {RESUMING_FIX}")

    def _choose(
        self, text: "_MonolingualText", inputs: TranslatorInputs, settings: Settings, signature: Mapping[str, Any]
    ) -> None:
        started, count = time.perf_counter(), math.ceil(settings.mono_ratio * len(inputs.train.source))
        with (
            staged_folder(self._folder, self._force, kind=KIND, inputs=self._text) as staging,
            writing_to(self._folder),
            tempfile.TemporaryFile(dir=staging) as spool,
        ):
            sentences = text.sentences(chain(inputs.train.target, inputs.dev.target), settings.max_length)
            chosen = nearest_sentences(sentences, inputs.dev.target, count, text.language.fold, spool)
            if not chosen:
                raise MorphembError(
                    f"{text.name} has no new sentence of 1 to {settings.max_length} words in the target language, "
                    f"{text.language.code}. Give --mono-tgt raw text in that language."
                )
            note(f"Back-translation: chose the {len(chosen):,} of {text.count:,} sentences nearest to the dev set.")
            _write_json(staging / _CHOSEN, chosen)
            fields = {"signature": {**signature, "--mono-tgt": text.digest()}, "sentences": text.count}
            fields |= {"force": self._force, "seconds": time.perf_counter() - started}
            write_manifest(staging, KIND, FORMAT_VERSION, fields)

    def _train_reverse(self, inputs: TranslatorInputs, settings: Settings, running: Running) -> float:
        """Return the seconds that it has taken, in all runs."""
        folder = self._folder / _REVERSE
        # Once sampling has begun, the model must stay as it is.
        if not self._part(0).exists():
            note("Back-translation: training the reverse model.")
            target, source = map(_plain, inputs.pipelines)
            running.train(
                *((text.target, text.source) for text in (inputs.train, inputs.dev)),
                folder,
                source_pipeline=source,
                target_pipeline=target,
                resume=True,
                progress=running.progress,
                **asdict(replace(settings, minutes=_REVERSE_SHARE * settings.minutes)),
            )
        return float(describe_translator(folder)["seconds"])

    def _part(self, number: int) -> Path:
        return self._folder / f"sampled-{number}.json"

    def _sample(self, chosen: list[str], settings: Settings, running: Running) -> tuple[list[str], float]:
        """The translations of the first sentences, as many as there is time for, and the seconds that they took."""
        sources: list[str] = []
        seconds, translator = 0.0, running.load(self._folder / _REVERSE)
        note("Back-translation: translating the sentences by sampling.")
        with progress_bar("Back-translating", len(chosen), "sentences", running.progress) as advance:
            for number, start in enumerate(range(0, len(chosen), _PART)):
                if not (path := self._part(number)).exists():
                    if 0 < 60 * _SAMPLING_SHARE * settings.minutes <= seconds:
                        break
                    started = time.perf_counter()
                    lines = translator.sample(chosen[start : start + _PART], seed=settings.seed + (number << 32))
                    _write_json(path, {"seconds": time.perf_counter() - started, "lines": lines})
                with reading_artefact(path):
                    part = json.loads(path.read_bytes())
                    sources, seconds = sources + part["lines"], seconds + part["seconds"]
                advance(len(part["lines"]))
        return sources, seconds

    def clear(self) -> None:
        """For when the translator's folder has the pairs."""
        if artefact_kind(self._folder) == KIND:
            remove_folder(self._folder, kind=KIND)


def write_pairs(folder: Path, pairs: BackTranslated | None) -> None:
    if pairs:
        _write_json(folder / PAIRS, pairs.lines)


def _write_json(path: Path, value: object) -> None:
    with replacing_file(path) as staging:
        staging.write_bytes(json.dumps(value, ensure_ascii=False, indent=0).encode())


def _plain(pipeline: Pipeline) -> Pipeline:
    """The reverse model reads and writes text as it is typed, which the translator then prepares in its own way."""
    return Pipeline(pipeline.lang, pretokenized=pipeline.pretokenized, lowercase=pipeline.lowercase)


class _MonolingualText:
    """It is read once. `count` is the number of its usable sentences so far."""

    def __init__(self, inputs: list[Any], reading: Mapping[str, Any], language: Language) -> None:
        options = InputOptions.given({name: reading.get(name) for name in ("column", "encoding")})
        files = TextFiles(inputs, options, language.code)
        if files.analyzed:
            raise MorphembError(f"{files.name} is analysed text ({files.format}), but --mono-tgt needs raw text.")
        self.name, self.language, self.count, self._hash = files.name, language, 0, hashlib.sha256()
        self._lines = self._hashed(split_lines(stream.blocks, files.name) for stream in files.streams())

    def _hashed(self, files: Iterable[Iterable[list[str]]]) -> Iterator[str]:
        for line in chain.from_iterable(chain.from_iterable(files)):
            line = " ".join(line.split())
            self._hash.update(f"{line}\n".encode())
            yield line

    def digest(self) -> str:
        for _ in self._lines:
            pass
        return self._hash.hexdigest()

    def sentences(self, known: Iterable[str], most_words: int) -> Iterator[str]:
        """Those in the language's script that are short enough to train on, and are no line of the `known` text."""
        language, parallel = self.language, set(map(self._key, known))
        for line in self._lines:
            if self._key(line) in parallel:
                continue
            for sentence in map(str.strip, split_sentences(line, language.code, language.abbreviations)):
                if (
                    sentence.count(" ") < most_words
                    and self._is_prose(sentence)
                    and self._key(sentence) not in parallel
                ):
                    self.count += 1
                    yield sentence

    def _key(self, sentence: str) -> str:
        """Without case, spacing or punctuation."""
        return "".join(filter(str.isalnum, self.language.fold(sentence)))

    def _is_prose(self, sentence: str) -> bool:
        letters = "".join(filter(str.isalpha, sentence))
        if letters.isascii() and letters:
            return "LATIN" in (self.language.scripts or ["LATIN"])
        share = self.language.script_share(letters)
        return bool(letters) and (share is None or share > 0.5)
