"""Real sentences: what reaches the translation of news intact, what is romanised, capitals, and a glossary.

Nothing here uses the translator's own idea of a number or an address.
"""

import re
from collections import Counter
from functools import cache, partial

from harness import Results, argument_parser
from translation_text import SMALL, files, lines, output_scores

import morphemb
import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.languages.arabic.romanization import romanize, same_name
from morphemb.text.pipeline import Pipeline

SAMPLE, TERMS = 400, 300
EASTERN = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
WESTERN = str.maketrans("٠١٢٣٤٥٦٧٨٩٫٬،", "0123456789.,,")
ADDRESS = r"https?://[!-~]*[\w/]|www\.[!-~]*\w|[\w.]+@[\w.]*\w|[A-Za-z0-9.-]+\.(?:com|org|net|gov|co\.uk)\b"
ITEM = re.compile(rf"{ADDRESS}|\d+(?:[.,:/–-]\d+)*", re.ASCII)
ARABIC_LETTER = re.compile("[ء-ي]")


def intact(sources, outputs):
    """A number, date, time or address counts if the output has it whole, as often as the source does."""
    wanted, found = ([Counter(ITEM.findall(line.translate(WESTERN))) for line in side] for side in (sources, outputs))
    return {
        "items": sum(each.total() for each in wanted),
        "intact": sum((own & other).total() for own, other in zip(wanted, found, strict=True)),
        "added": sum((other - own).total() for own, other in zip(wanted, found, strict=True)),
    }


def in_eastern_digits(line):
    return re.sub(rf"({ADDRESS})|\d", lambda found: found[1] or found[0].translate(EASTERN), line, flags=re.ASCII)


def romanised(sources, outputs, references):
    """Output words that spell a source word, and those of them whose consonants a capitalised reference word has."""
    found = []
    for words, output, reference in zip(Pipeline().tokenize_lines(sources), outputs, references, strict=True):
        stems = (word[cut:] for word in words for cut in range(4) if re.fullmatch("[ء-ي]{3,}", word[cut:]))
        spelt, names = {romanize(stem): stem for stem in stems}, re.findall(r"[A-Z]\w+", reference)
        own = [spelt[word] for word in re.findall(r"(?:Al-)?\w+", output) if word in spelt]
        found += [any(same_name(stem, name) for name in names) for stem in own]
    return {"romanised": len(found), "names": sum(found)}


def news(translator, sources, references):
    outputs = translator.translate(sources)
    with_items = [line for line in sources if ITEM.search(line.translate(WESTERN))]
    cell = {
        "western": intact(sources, outputs),
        "eastern": intact(with_items, translator.translate(list(map(in_eastern_digits, with_items)))),
    }
    if translator.spec.target.pipeline.lang == "en":
        left = sum(bool(ARABIC_LETTER.search(line)) for line in outputs)
        return cell | {"lines": len(outputs), "with_arabic": left, **romanised(sources, outputs, references)}
    upper, lower = (translator.translate(list(map(case, sources[:SAMPLE]))) for case in (str.upper, str.lower))
    # An address or a code keeps the case that it was typed in.
    return cell | {"lines": SAMPLE, "alike": sum(a.lower() == b.lower() for a, b in zip(upper, lower, strict=True))}


def with_glossary(translator, data, threads):
    """The terms that `lexicon --parallel` finds in TICO-19's dev set, on lines of its test set."""
    text, test = files(data, "tico19", "train"), [side[::5][:SAMPLE] for side in lines(data, "tico19", "test")]
    rows = morphemb.build_glossary(morphemb.train_bilbowa(*text, threads=threads), *text, k=1, top=TERMS)
    terms = {row.term: row.translation for row in rows}
    cell = {"terms": len(terms), "lines": len(test[0])}
    for name, glossary in (("without", None), ("with", translator.glossary(terms))):
        outputs = translator.translate(test[0], glossary=glossary)
        # Where the source has a term as it is listed, and the reference its translation.
        used = [
            translation.lower() in output.lower()
            for source, reference, output in zip(*test, outputs, strict=True)
            for term, translation in terms.items()
            if f" {term} " in f" {source} " and translation.lower() in reference.lower()
        ]
        cell[name] = {"uses": len(used), "used": sum(used), **output_scores(outputs, test[1])}
    return cell


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--translator", help="the default translator of parallel/mixed, if one is already trained")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    use_huge_pages()
    work, data = options.work / "translation-copying", options.data
    work.mkdir(parents=True, exist_ok=True)

    @cache
    def trained(corpus, direction):
        if corpus == "mixed" and options.translator:
            return nmt.Translator.load(options.translator, threads=options.threads)
        source, target = direction.split("-")
        texts = (files(data, corpus, part)[:: 1 if source == "ar" else -1] for part in ("train", "dev"))
        settings = {"source_pipeline": Pipeline(source), "target_pipeline": Pipeline(target), "resume": True}
        small = SMALL if corpus == "tatoeba" else {}
        return nmt.train(*texts, work / f"{corpus}-{direction}", threads=options.threads, **settings, **small)

    def on_news(corpus, direction):
        return news(trained(corpus, direction), *lines(data, "ntrex", "test")[:: 1 if direction == "ar-en" else -1])

    Results("translation_copying", options.resume, options.only).measure(
        {
            "tatoeba, ar-en": partial(on_news, "tatoeba", "ar-en"),
            "tatoeba, en-ar": partial(on_news, "tatoeba", "en-ar"),
            "tatoeba, glossary": lambda: with_glossary(trained("tatoeba", "ar-en"), data, options.threads),
            "mixed, ar-en": partial(on_news, "mixed", "ar-en"),
            "mixed, glossary": lambda: with_glossary(trained("mixed", "ar-en"), data, options.threads),
        }
    )


if __name__ == "__main__":
    main()
