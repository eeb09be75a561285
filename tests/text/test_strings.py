import random
import sys
from collections import Counter

import numpy as np

from morphemb.text.strings import StringTable, gather


def test_every_character_splits_exactly_as_str_split_does():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000 and code != 10]
    text = "x".join(characters[:0x3100] + characters[0x3100::97])
    table = StringTable()
    assert table.strings(table.add(text.encode())) == text.split()


def test_ids_and_counts_agree_with_a_counter():
    generator = random.Random(0)
    # Strings that share long prefixes, at every length around the table's eight-byte words.
    words = [
        generator.choice("ab\0") * generator.randint(0, 34) + str(generator.randrange(2000)) for _ in range(150_000)
    ]
    table = StringTable()
    ids = np.concatenate(
        [table.add(" ".join(words[start : start + 70_000]).encode()) for start in (0, 70_000, 140_000)]
    )
    expected = Counter(words)
    assert table.strings(ids) == words
    assert table.strings(np.arange(1, len(table))) == list(expected)
    assert table.counts[1:].tolist() == list(expected.values())


def test_merged_tables_keep_counts_and_the_earliest_place():
    late, early = StringTable(), StringTable()
    late.add(b"b c\nc", place=100)
    early.add(b"a c\n", place=0)
    assert late.strings(late.absorb(early)) == ["", "a", "c"]
    assert late.strings(np.argsort(late.first_seen)) == ["", "a", "c", "b"]
    assert late.counts.tolist() == [2, 1, 3, 1]


def test_gather_with_runs_longer_than_its_first_guess():
    values = np.arange(500, dtype=np.int32)
    output, line_ends = gather(np.array([1, 0, 2, 0, 1], np.int32), np.array([[0, 0], [0, 400], [7, 9]]), values)
    assert output.tolist() == [*range(400), 7, 8, *range(400)]
    assert line_ends.tolist() == [400, 402]
