import string

from morphemb.text.buckwalter import from_buckwalter, to_buckwalter


def test_buckwalter():
    assert to_buckwalter("أَثَّرَ ذلك في شؤون آسيا، 12") == ">ava~ra *lk fy $&wn |syA، 12"
    ascii_letters = to_buckwalter("".join(map(chr, [*range(0x621, 0x63B), *range(0x640, 0x653)])))
    assert set(ascii_letters) <= set(string.printable)
    assert to_buckwalter(from_buckwalter(string.printable)) == string.printable
