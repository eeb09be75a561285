import random
import struct

import numpy as np
import pytest

from morphemb.kernels.decimals import parse_rows
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.importing import import_vectors
from morphemb.vectors.settings import FILE_FORMATS
from morphemb.vectors.tables import NgramTable


@pytest.fixture(params=FILE_FORMATS)
def exported(request, make_vectors, tmp_path):
    ngrams = NgramTable(3, 6, 4, np.arange(4), np.ones((4, 7), np.float32))
    make_vectors(model="fasttext", ngrams=ngrams).export(tmp_path / "file", request.param)
    return tmp_path / "file", request.param


def rewrite(path, data):
    path.unlink()  # overwriting would wait for the disk
    path.write_bytes(data)


def test_a_cut_file_is_named_as_truncated(exported):
    path, format = exported
    whole = path.read_bytes()
    # Text cut in its last number, or GloVe at any line's, is a valid file.
    for size in range(110, len(whole) - 15, 7):
        rewrite(path, whole[:size])
        if format == "glove" and whole[:size].removesuffix(b"\n").rpartition(b"\n")[2].count(b" ") == 7:
            continue
        with pytest.raises(MorphembError, match="truncated"):
            import_vectors(path)


def test_mutated_files_import_or_give_our_error(exported):
    path, format = exported
    whole = path.read_bytes()
    generator = random.Random(format)
    refused = 0
    for _ in range(400):
        at = generator.randrange(generator.choice([12, 100, len(whole)]))
        patch = generator.choice([generator.randbytes(3), b"\xff" * 4, b"\0" * 4, b" ", b"\n", b"9999", b"", b"e"])
        rewrite(path, whole[:at] + patch + whole[at + generator.choice([0, 1, len(patch)]) :])
        try:
            vectors = import_vectors(path, generator.choice([None, format, generator.choice(FILE_FORMATS)]))
        except MorphembError:
            refused += 1
        else:
            assert np.isfinite(vectors[vectors.words]).all()
    assert 100 < refused < 400


def test_the_kernel_accepts_only_what_python_reads_the_same_way():
    generator = random.Random(0)
    accepted = 0
    for _ in range(20_000):
        line = "".join(generator.choices("0123456789 .-e+\nx", [2] * 10 + [6, 3, 2, 1, 1, 0.3, 0.3], k=8))
        rows = np.empty((1, 2), np.float32)
        if parse_rows(np.frombuffer(f"{line}\n".encode(), np.uint8), rows):
            accepted += 1
            with np.errstate(over="ignore"):
                assert rows[0].tolist() == np.array([float(cell) for cell in line.split()], np.float32).tolist()
    assert accepted > 1000


def fasttext_header(dim=5, buckets=10, max_n=6, entries=1, pruned=-1, version=12):
    arguments = [dim, 5, 5, 5, 5, 1, 2, 2, buckets, 3, max_n, 100, 1e-4]
    return struct.pack("<14id3i2q", 793712314, version, *arguments, entries, entries, 0, 1, pruned)


ONE_WORD = b"a" + struct.pack("<xqb", 1, 0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"Just some text.\n", "Are these vectors"),
        (b"\x80\x04\x95pickled", "save_word2vec_format"),
        (b"999999999999 300\na 1\n", "999,999,999,999 words"),
        (b"1 99999999\na 1\n", "99,999,999 dimensions"),
        (b"0 300\n", "0 words"),
        (b"99999999 65000\na \x00\x01\x02", "do not fit in memory|truncated"),
        (b"99999999 2\na 1 2\n", "truncated"),
        (b"1 2\na 1 2\nb 3 4\n", "line 3: there are more words"),
        (b"2 2\na 1.0000\nb 3 4\n", "line 2: 'a' has 1 values, not 2"),
        (b"a 1 2\nb 3 4 5\n", "line 2: 'b' has 3 values, not 2"),
        (b"a 1 2\nb x 4\nc 5 6\n", "line 2: 'x' is not a number"),
        (b"0.25\t-1.5\t2e-3\n1\t0.5\t0.75\n", "no column of words"),
        (b"0 1 1 0\n0 0 1 1\n1 0 0 0\n", "no column of words"),
        (b"0\t1\t2\n0.25\t-1.5\t2e-3\n", "no column of words"),
        (b"\t0\t1\n0\t0.5\t1.5\n1\t0.25\t2\n", "no column of words"),
        (b"0\ta\t0.5\t1.5\n1\tb\t0.25\t2\n", "numbers the rows"),
        (b"a 1 2\nb nan 4\n", "'b' holds NaN"),
        (b"a 1 2\nb 1e50 4\n", "'b' holds NaN, infinite"),
        ("a 1 2\nكتاب 3 4\n".encode("cp1256"), "line 2.*--encoding"),
        (b"1 1\n\xd9 \0\0\x80?", "--unicode-errors"),
        (b"1 1\na \0\0\x80?b \0\0\x80?", "goes on after"),
        (b"a" * 20_000 + b" 1 2\n", "10,000 bytes"),
        (fasttext_header(version=13), "version 13"),
        (fasttext_header(dim=2**30), "dimensions"),
        (fasttext_header(max_n=2**30), "n-gram"),
        (fasttext_header(entries=2**30), "dictionary entries"),
        (fasttext_header(entries=99_999_999), "truncated"),
        (fasttext_header() + b"a" * 50_000, "10,000 bytes"),
        (fasttext_header(pruned=5), "quantised"),
        (fasttext_header() + ONE_WORD + b"\x01", "quantised"),
        (fasttext_header() + ONE_WORD + struct.pack("<b2q", 0, 2**40, 5), "shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(MorphembError, match=message):
        import_vectors(tmp_path / "file")


@pytest.mark.parametrize("values", [b"\0\0\x80?", b"1.0\n"])
def test_cut_words_can_be_kept(tmp_path, values):
    (tmp_path / "file").write_bytes(b"1 1\na\xd9 " + values)
    assert import_vectors(tmp_path / "file", unicode_errors="replace").words == ["a\ufffd"]


@pytest.mark.parametrize("names", ["", "\t0\t1\n", "word\t0\t1\n", "word\tx\ty\n", "V1 V2\n"])
@pytest.mark.parametrize("words", [["كتاب", "1.5"], ["17", "4"]])
def test_column_names_are_no_vector_and_ids_are_words(tmp_path, names, words):
    (tmp_path / "file").write_text(f"{names}{words[0]}\t0.5\t1\n{words[1]}\t2\t-3\n")
    vectors = import_vectors(tmp_path / "file")
    assert (vectors.words, vectors.matrix.tolist()) == (words, [[0.5, 1], [2, -3]])


def test_a_first_vector_that_counts_up_is_kept(tmp_path):
    (tmp_path / "file").write_text("a 1 2 3\nb 0.5 1.5 2.5\n")
    assert import_vectors(tmp_path / "file").words == ["a", "b"]
