"""Which encoding each input has, and decoding it with errors that name the line and a fix."""

import codecs
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from morphemb.runtime.errors import MorphembError

# One name for every input, or a name for each file or folder; the key "*" then stands for all the others.
Encoding: TypeAlias = str | Mapping[Any, str] | None

STANDARD_INPUT = "-"
# For a file whose encoding no option can name. Errors then advise converting the file.
UTF8_ONLY = "utf-8"

_OTHERS = "*"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{1,60}encoding=["'](?!(?i:utf))([-\w]+)["']""")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def display_name(path: str | os.PathLike[str]) -> str:
    """What a message calls the file."""
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


def parse_encodings(values: Iterable[str]) -> Encoding:
    """From any number of NAME and FILE=NAME."""
    names: dict[str, str] = {}
    for value in values:
        file, _, name = value.rpartition("=")
        if names.setdefault(file or _OTHERS, name) != name:
            raise MorphembError(
                f"Both {names[file or _OTHERS]} and {name} are given for {file or 'every input'}. "
                f"Say which file has which, as in --encoding FILE={name}."
            )
    return names if set(names) - {_OTHERS} else names.get(_OTHERS)


def _codec(name: str) -> codecs.CodecInfo:
    try:
        "".encode(name)  # also refuses codecs that are not for text, such as base64
    except (LookupError, TypeError, ValueError):
        raise MorphembError(f"Unknown encoding {name!r}. Give a name such as windows-1256 or utf-16.") from None
    return codecs.lookup(name)


def check_encoding(encoding: Encoding) -> dict[str, str]:
    """Each file's or folder's encoding."""
    if isinstance(encoding, str):
        encoding = parse_encodings([encoding])
    given = encoding if isinstance(encoding, Mapping) else {_OTHERS: encoding} if encoding else {}
    names = {os.fspath(file): name for file, name in given.items()}
    for file, name in names.items():
        _codec(name)
        if file not in (_OTHERS, STANDARD_INPUT) and not Path(file).exists():
            raise MorphembError(f"The encoding {name} is given for {file}, which does not exist.")
    return names


def _own_encoding(path: str, names: Mapping[str, str]) -> str | None:
    """The one given for the file itself, or else for the nearest folder above it."""
    if path == STANDARD_INPUT:
        return names.get(path)
    files = [file for file in names if file not in (_OTHERS, STANDARD_INPUT)]
    places = [Path(path), *Path(path).absolute().parents] if files else []
    return next((names[file] for place in places for file in files if place.samefile(file)), None)


def encoding_of(path: str | os.PathLike[str], encoding: Encoding) -> str | None:
    """The name that is given for this file, if any."""
    names = check_encoding(encoding)
    return _own_encoding(os.fspath(path), names) or names.get(_OTHERS)


def _is_utf8_text(data: bytes) -> bool:
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(data)  # the block may end inside a character
    except UnicodeError:
        return False
    return text.isascii() == data.isascii() and not _CONTROL_BYTE.search(data)


def decode_blocks(
    blocks: Iterator[bytes], path: str, encoding: Encoding, errors: str = "strict"
) -> Iterator[tuple[str, bytes | None]]:
    """Each block's text, and its bytes too if the file is UTF-8.

    A byte-order mark decides the encoding, then `encoding`, then an XML declaration. The default is UTF-8.
    """
    names, name = check_encoding(encoding), display_name(path)
    head = next(blocks, b"")
    marked = next((codec for mark, codec in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)
    own, declared = _own_encoding(path, names), _XML_DECLARATION.match(head)
    chosen = marked or own or names.get(_OTHERS) or (declared[1].decode() if declared else "utf-8")
    codec = _codec(chosen)
    decoder, is_utf8 = codec.incrementaldecoder(errors), codec.name in ("utf-8", "utf-8-sig")
    # Any bytes are valid in most legacy encodings, so one name for all inputs would garble those in UTF-8 unnoticed.
    may_be_utf8 = not (marked or own or is_utf8)

    def fix(example: str) -> str:
        if encoding == UTF8_ONLY:
            return f"convert it to UTF-8, as in iconv -f {example} -t utf-8"
        alone = f"--encoding {shlex.quote(f'{path}={example}')}"
        return f"give {alone}" if names else f"give --encoding {example} (for this file alone, {alone})"

    mark = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    line_feeds = returns = 0
    for block in chain([head], blocks, [None]):
        data, state, problem = block or b"", decoder.getstate(), ""
        try:
            text = decoder.decode(data, final=block is None)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            decoder.errors = "ignore"
            text = decoder.decode(data[: max(0, len(data) - len(error.object) + error.start)])
            cause = "the file is truncated in the middle of a character" if block is None else None
            advice = f"If it has another encoding, {fix('windows-1256')}"
            if marked:
                advice = "Its byte-order mark names that encoding, so mend the line, or save all of the file so"
            problem = f"{cause or 'not valid ' + chosen.upper().removesuffix('-SIG')}. {advice}."
        except UnicodeError as error:
            text, problem = "", f"{error}. Name the byte order: {fix('utf-16-le')}."
        if may_be_utf8 and data and not (text.isascii() and data.isascii()):
            if _is_utf8_text(data):
                raise MorphembError(
                    f"{name} is in UTF-8, which {chosen} would garble. Give {chosen} only for the files that have it, "
                    f"as in --encoding FILE={chosen}, or add --encoding {shlex.quote(f'{path}=utf-8')}."
                )
            may_be_utf8 = False
        if "\0" in text:
            text = text[: text.index("\0")]
            problem = (
                f"a NUL byte, so this is not text. For UTF-16 with no byte-order mark, {fix('utf-16-le')}; "
                "remove stray ones with tr -d '\\0'."
            )
        line_feeds += text.count("\n")
        returns += 0 if line_feeds else text.count("\r")
        if problem:
            raise MorphembError(f"{name}, line {(line_feeds or returns) + 1}: {problem}")
        if block is not None:
            yield text, data[mark:] if is_utf8 else None
        mark = 0
