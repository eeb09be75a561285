"""A static model for the sentence-transformers library: a tokenizer, and a row for each of its tokens.

The library averages a text's rows, so each word's row already carries its weight. It has no analyser and no hashed
n-grams, so an unseen word is cut into pieces instead.
"""

import json
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, normalizers, pre_tokenizers

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import write_manifest
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.data import VectorData
from morphemb.vectors.formats.word_pieces import END, START, learn_pieces, segmenter

# The name that release 3.2 gave it, which later ones still resolve.
_MODULE = "sentence_transformers.models.StaticEmbedding"
_ADDRESS = r"(?:https?://|www\.)\S+"
_IS_ONE_TOKEN = re.compile(rf"\w[^\s{START}{END}]*{END}|\.+|[^\w\s{START}{END}]").fullmatch
_MOST_WORDS_TO_LEARN_FROM = 200_000


def check_exportable(pipeline: Pipeline) -> None:
    if pipeline.language.rewrites_words(pipeline.scheme, pipeline.normalize):
        raise MorphembError(
            "These vectors' words come from an analyser, which sentence-transformers cannot run. "
            "Train with the default --scheme and --normalize, or export as vec."
        )


def write_static_model(folder: Path, vectors: VectorData, rows_of: Callable[[list[str]], np.ndarray]) -> int:
    """`rows_of` gives the rows that tokens add to a sentence vector. Returns how many words got one."""
    pipeline = vectors.pipeline
    # As in Moses's tokens, a word or number keeps the hyphens, stops and digit separators inside it.
    letter = r"[\p{L}\p{M}\p{N}_]" if pipeline.pretokenized else r"[\p{L}\p{M}\p{N}]"
    word_end = rf"(?<={letter})(?![-.]?{letter}|(?<=\d),\d)"
    normalizer = normalizers.Sequence([*_normalizing_steps(pipeline), normalizers.Replace(Regex(word_end), END)])
    splitter = pre_tokenizers.Split(Regex(rf"{letter}[^\s{END}]*{END}|\.+|\S"), "removed", invert=True)

    # Stop words get zero rows, or they would be cut into pieces.
    stop_words = pipeline.stop_words if isinstance(pipeline.stop_words, tuple) else ()
    keys = normalizer.normalize_str("\n".join([*vectors.words, *stop_words])).split("\n")
    firsts = sorted({key: row for row, key in reversed(list(enumerate(keys))) if _IS_ONE_TOKEN(key)}.values())
    known = [row for row in firsts if row < len(vectors)]
    word_rows = rows_of(vectors.vocabulary.words_at(known))
    examples = [place for place, row in enumerate(known[:_MOST_WORDS_TO_LEARN_FROM]) if keys[row].endswith(END)]
    scores, piece_rows = learn_pieces([keys[known[place]][:-1] for place in examples], word_rows[examples])
    # A whole word's score beats that of any pieces.
    tokenizer = segmenter(scores | {START + keys[row]: 0.0 for row in firsts})
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([splitter, pre_tokenizers.Metaspace(START, split=False)])
    rows = np.vstack([piece_rows, word_rows, np.zeros((len(firsts) - len(known), word_rows.shape[1]), np.float32)])

    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    save_file({"embedding.weight": rows}, folder / "model.safetensors")
    # The library leaves its file readable by its owner alone.
    shutil.copymode(folder / "tokenizer.json", folder / "model.safetensors")
    for name, record in {
        "modules.json": [{"idx": 0, "name": "0", "path": "", "type": _MODULE}],
        "config_sentence_transformers.json": {"__version__": {}, "similarity_fn_name": "cosine"},
    }.items():
        (folder / name).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    fields = {"model": vectors.model, "words": len(known), "pieces": len(piece_rows), "dim": rows.shape[1]}
    write_manifest(folder, "sentence-transformers", 1, fields)
    return len(known)


def _normalizing_steps(pipeline: Pipeline) -> list[normalizers.Normalizer]:
    """NFKC, and then whatever else the Pipeline does to single characters, which is found by trying each one."""
    stable = (chr(code) for code in range(0x10000) if unicodedata.category(chr(code)) not in ("Cs", "Co", "Cn"))
    characters = [each for each in stable if not each.isspace() and unicodedata.is_normalized("NFKC", each)]
    results = replace(pipeline, pretokenized=True, stop_words=None).without_context.tokenize_lines(characters)
    changed = defaultdict(list)
    for character, result in zip(characters, map("".join, results), strict=True):
        if result != (character.lower() if pipeline.lowercase else character):
            changed[result].append(rf"\x{{{ord(character):x}}}")
    steps = [normalizers.Replace(Regex(f"[{''.join(codes)}]"), result) for result, codes in changed.items()]
    # A web address would be cut into many meaningless pieces.
    blanking = normalizers.Replace(Regex(f"{_ADDRESS}|[{START}{END}]"), " ")
    return [normalizers.NFKC(), blanking, *steps, *([normalizers.Lowercase()] if pipeline.lowercase else [])]
