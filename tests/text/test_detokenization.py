"""The lines are model-written."""

import random

import pytest

from morphemb.text.pipeline import Pipeline

LINES = {
    "en": """The train leaves at 10:30.
“Look!” she said. “It works.”
"That is all."
The numbers 'drop' again, by 3-4% (or 1/2).
He said, "It's Mr. Smith's (old) dog, for $3.50!"
He told us, 'Go home.'" So we went.
He wrote that “the door … was shut”, and then ... nothing.
I don’t know… O’Brien’s and the workers’ cars weren’t there.
It was too late," the minister declared.
She told the paper, "We will not go back.
We tried everything!" shouted Tom.
‘Hello,’ he said, ‘are you “well”?’
In the '90s, the U.S.'s R&D budget rose 5%-10% to US$5 billion, or £3-£4 each.
The war of 1914–18 – a long one – left them—all of them—poorer.
Set max_size in /etc/hosts and/or mail @admin with #help at 20°C.
...and the student(s) [sic] wrote C++ for a so-called "smart"-phone.""",
    "ar": """قال: «نعم، كيف؟» (3.5).
وصل القطار في 10:30 صباحًا؛ أي بعد 5٪ من الوقت…
قرأ "الأيام" و"دعاء الكروان" في سبتمبر/أيلول.
وصفه بـ"الممتاز"، ثم قال “شكرًا”.
هذه أفضل طريقة." وأضاف أنه سيعود.
وقال "لن نتراجع عن ذلك.""",
    "fr": "« Bonjour ! » dit l'homme ; il est 10:30, n’est-ce pas ?",
    "de": "Er sagte: „Es geht“, und ging.",
    "es": "¿Qué dijo? ¡«Nada»!",
    "tr": "İstanbul'daki ve Ankara'daki evler.",
    "zh": "他说，我们走。",
}


@pytest.mark.parametrize(("lang", "line"), [(lang, line) for lang, text in LINES.items() for line in text.split("\n")])
def test_detokenizing_undoes_tokenizing(lang, line):
    pipeline = Pipeline(lang, normalize="none")
    assert pipeline.detokenize(pipeline.tokens(line)) == line


@pytest.mark.parametrize("lang", ["ar", "en"])
def test_the_sample_comes_back(sample, lang):
    pipeline, lines = Pipeline(lang, normalize="none"), (sample / f"train.{lang}").read_text("utf-8").splitlines()
    assert list(map(pipeline.detokenize, pipeline.tokenize_lines(lines))) == lines


@pytest.mark.parametrize("lang", ["ar", "en", "fr"])
def test_only_spaces_ever_change(lang):
    generator = random.Random(lang)
    pieces = [
        *"\"'“”‘’„«»()/:,.-–—$%&*+#@…°",
        "...",
        "و",
        "كتاب",
        "said",
        "s",
        "'s",
        "US",
        "10",
        "etc",
        "中",
        "-a",
        "a-",
    ]
    for _ in range(1500):
        tokens = generator.choices(pieces, k=generator.randrange(8))
        line = Pipeline(lang).detokenize(tokens)
        assert line.replace(" ", "") == "".join(tokens)
        assert line == " ".join(line.split())


def test_the_command_joins_as_the_pipeline_does(cli):
    tokens = cli("preprocess", "--lang", "en", stdin=LINES["en"]).stdout
    assert cli("preprocess", "--lang", "en", "--output", "detokenized", stdin=tokens).stdout == LINES["en"] + "\n"


@pytest.mark.parametrize("line", ["وُلد عام 1990م في جدة.", "طوله 20كم، وقال: مدرسةالبنات.", "#اليوم_الوطني غدا"])
def test_exact_text_gets_no_new_spaces(line):
    pipeline = Pipeline(normalize="none")
    assert pipeline.detokenize(pipeline.tokens(line)) == line
