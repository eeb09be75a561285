"""The share of lines that tokenising and detokenising gives back, under `--normalize none`."""

import re

from harness import argument_parser

import morphemb
from morphemb.text.normalization import clean

LETTER = r"[^\W\d_]"
ODD_SPACING = re.compile(
    "|".join(
        [
            r" [,;:!?،؛؟)\]]| \.(?![.\d])|[(\[] ",  # before a closing mark, or after an opening bracket
            rf'[،؛؟](?=[\w(])|{LETTER}[,;:]{LETTER}|[,;:،؛]["“«]\w|{LETTER}["”»][,.]\w',  # none after a stop
            r'(?<!\S)["“”«»](?!\S)',  # on both sides of a quotation mark
            rf'[^\W\d_ـ]{{4}}["“”«»(]\w|\){LETTER}',  # none beside a quotation mark or a bracket
            r"\S[–—/] | [–—/]\S",  # on one side of a dash or a slash
        ]
    )
)


def is_odd(line):
    return line != " ".join(clean(line.split()).split()) or ODD_SPACING.search(line)


def shares(lines, lang):
    pipeline = morphemb.Pipeline(lang, normalize="none")
    back = map(pipeline.detokenize, pipeline.tokenize_lines(lines))
    kept = [line == joined for line, joined in zip(lines, back, strict=True)]
    regular = [is_kept for is_kept, line in zip(kept, lines, strict=True) if not is_odd(line)]
    return 100 * sum(kept) / len(kept), 100 * sum(regular) / len(regular)


if __name__ == "__main__":
    folder = argument_parser(__doc__, cells=False).parse_args().data / "parallel" / "ntrex"
    for lang in ("en", "ar"):
        every, regular = shares((folder / f"test.{lang}").read_text(encoding="utf-8").split("\n")[:-1], lang)
        print(f"{lang}: {every:.1f}% of all lines, {regular:.1f}% of the regularly spaced ones")
