import bz2
import gzip
import io
import lzma
import random
import zipfile

import pytest

from morphemb.io import lines as reading
from morphemb.io.lines import read_blocks, read_lines, whole_tokens
from morphemb.runtime.errors import MorphembError

LINES = ["أين المفاتيح؟", "", "the keys 🔑", "  على الطاولة"]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.fixture
def saved(saved):
    return lambda data: saved("text", data)


@pytest.fixture(params=[5, 1 << 20])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", request.param)


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last_end", [True, False])
def test_files_as_editors_save_them(saved, encoding, end, last_end):
    path = saved((end.join(LINES) + end * last_end).encode(encoding))
    assert list(read_lines(path)) == LINES
    assert b"".join(read_blocks(path)).decode() == "\n".join([*LINES, ""])


def test_a_mark_outranks_the_named_encoding(saved):
    assert list(read_lines(saved("\ufeffمفتاح".encode("utf-16-be")), "windows-1256")) == ["مفتاح"]


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("stray", ["\r", "\u2028", "\u2029", "\x85", "\x0b", "\x0c", "\x1c"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stray_separator_stays_in_its_line(saved, stray, end):
    lines = [f"first{stray}line", f"a{stray}b{stray}c", "last"]
    assert list(read_lines(saved(end.join(lines).encode()))) == lines


def test_a_long_file_with_only_carriage_returns_streams(saved, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 7)
    monkeypatch.setattr(reading, "_CR_ONLY_LENGTH", 20)
    assert list(read_lines(saved("\r".join(LINES * 9).encode()))) == LINES * 9


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("end", [b"\n", b"\r"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_another_encoding_is_named_by_file_and_line(saved, end, mark):
    path = saved(mark + b"one" + end + b"two" + end + "مفتاح".encode("cp1256") + end)
    with pytest.raises(MorphembError, match="text, line 3: .*" + ("byte-order mark" if mark else "--encoding")):
        list(read_lines(path, None))
    assert mark or list(read_lines(path, "windows-1256")) == ["one", "two", "مفتاح"]


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"ok\n\x01\x00\x02", None, "line 2: a NUL byte"),
        ("مفتاح الباب".encode("utf-16-le"), None, "--encoding utf-16-le"),
        ("مفتاح".encode("utf-16-le"), "utf-16", "byte order"),
        ("مفتاح".encode()[:-1], None, "truncated in the middle of a character"),
        (b"ok", "klingon", "Unknown encoding"),
        (b"ok", "base64", "Unknown encoding"),
        (random.Random(0).randbytes(5000), None, "line 1"),
    ],
    ids=range(7),
)
def test_bytes_that_are_not_text(saved, data, encoding, message):
    with pytest.raises(MorphembError, match=message):
        list(read_lines(saved(data), encoding))


def test_a_zip_file_is_named(saved):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("a.txt", "text")
    with pytest.raises(MorphembError, match="Unpack it"):
        list(read_lines(saved(archive.getvalue())))


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("read_ahead", [False, True])
def test_joined_and_padded_archives_are_read_whole(saved, compress, read_ahead):
    text = "word " * 1_000_000 + "\n"
    path = saved(compress(b"first\n") + compress(b"") + compress(text.encode()) + b"\0" * 8)
    assert b"".join(read_blocks(path, read_ahead=read_ahead)).decode() == "first\n" + text


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("read_ahead", [False, True])
def test_broken_archives(saved, compress, read_ahead):
    whole = compress("\n".join(LINES * 50).encode())
    for size in range(10, len(whole), 7):
        with pytest.raises(MorphembError, match="text is truncated"):
            list(read_blocks(saved(whole[:size]), read_ahead=read_ahead))
    with pytest.raises(MorphembError, match="text is damaged"):
        list(read_blocks(saved(whole + b"XX" + whole[2:]), read_ahead=read_ahead))


def test_standard_input_may_be_compressed(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lzma.compress("\n".join(LINES).encode("utf-16")))))
    assert list(read_lines("-")) == LINES


def test_the_line_limit(saved, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 8)
    monkeypatch.setattr(reading, "MAX_LINE_CHARACTERS", 20)
    assert len(list(read_lines(saved(b"a\n" + b"b" * 20)))) == 2
    with pytest.raises(MorphembError, match="line 2: longer than the limit of 20"):
        list(read_lines(saved(b"a\n" + b"b" * 21)))


def test_the_token_limit_is_exact_wherever_blocks_are_cut(monkeypatch):
    monkeypatch.setattr(reading, "MAX_TOKEN_BYTES", 6)
    generator = random.Random(1)
    refused = 0
    for _ in range(500):
        text = bytes(generator.choices(b"abcde\xa0 \n\t", k=25))
        size = generator.randint(1, 26)
        pieces = whole_tokens((text[start : start + size] for start in range(0, 25, size)), "name")
        long_lines = [n for n, line in enumerate(text.split(b"\n"), 1) if any(len(word) > 6 for word in line.split())]
        if long_lines:
            refused += 1
            with pytest.raises(MorphembError, match=f"name, line {long_lines[0]}: more than 6"):
                list(pieces)
        else:
            pieces = list(pieces)
            assert b"".join(pieces) == text
            assert [word for piece in pieces for word in piece.split()] == text.split()
    assert 50 < refused < 450


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("last", ["\n", "\r\n"])
def test_carriage_returns_with_one_last_line_feed(saved, last):
    assert list(read_lines(saved(("\r".join(LINES) + last).encode()))) == LINES


@pytest.mark.parametrize("encoding", ["windows-1256", "iso-8859-6", "latin-1", "utf-16-le"])
@pytest.mark.parametrize("start", ["", "ASCII first. " * 200_000], ids=["short", "long"])
def test_one_name_for_all_inputs_never_garbles_utf8(saved, encoding, start):
    with pytest.raises(MorphembError, match="text is in UTF-8"):
        list(read_lines(saved(f"{start}الباب مفتوح\n".encode()), encoding))
    text = start + ("café" if encoding == "latin-1" else "الباب مفتوح")
    assert list(read_lines(saved(text.encode(encoding)), encoding)) == [text]


def test_advice_fits_a_file_whose_encoding_cannot_be_named(saved):
    with pytest.raises(MorphembError, match="convert it to UTF-8") as raised:
        list(read_lines(saved("مفتاح".encode("cp1256"))))
    assert "--encoding" not in str(raised.value)


def test_an_encoding_for_a_mistyped_file(saved):
    with pytest.raises(MorphembError, match="txet, which does not exist"):
        list(read_lines(saved(b"a"), "txet=cp1256"))
