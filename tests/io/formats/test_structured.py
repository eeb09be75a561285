"""Tables, subtitles and TMX. The samples are model-written."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from xml.etree import ElementTree

import pandas as pd
import pysubs2
import pytest

from morphemb.io.formats.delimited import read_rows
from morphemb.io.parallel import read_parallel
from morphemb.io.reading import read_sentences
from morphemb.runtime.errors import MorphembError

LINES = ["الخدمة ممتازة", "الغرفة صغيرة والسعر مرتفع"]
TMX = """\
<?xml version="1.0" encoding="{}"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"/><body>
<tu><note>Not text.</note>
<tuv xml:lang="EN-US"><seg>Where are the <bpt i="1">&lt;b></bpt>keys<ept i="1">&lt;/b></ept>?</seg></tuv>
<tuv xml:lang="fr"><seg>Où sont les clés?</seg></tuv>
<tuv xml:lang="ar-EG"><seg>أين <hi>المفاتيح</hi>؟</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Not translated.</seg></tuv></tu>
<tu><tuv lang="ar"><seg>سطر<ph>&lt;br/></ph>آخر</seg></tuv><tuv lang="en"><seg>R&amp;D<!-- no -->
here</seg></tuv></tu>
</body></tmx>
"""


def read(path, **options):
    return list(read_sentences(path, lang="ar", **options))


@pytest.mark.parametrize(
    "text",
    [
        'id,review,label\n1,الخدمة ممتازة,positive\n2,"الغرفة صغيرة\nوالسعر مرتفع",negative\n',
        'id\treview\n1\tالخدمة ممتازة\n2\t"الغرفة صغيرة\nوالسعر مرتفع"\n',
        "الرقم;المراجعة\n1;الخدمة ممتازة\n;\n2;الغرفة صغيرة والسعر مرتفع\n",
        "id, text\n1, الخدمة ممتازة\n2, الغرفة صغيرة والسعر مرتفع\n",
        "sep=|\nid|review\n1|الخدمة ممتازة\n2|الغرفة صغيرة والسعر مرتفع\n",
        "Reviews of 2024\n\nid,review\n1,الخدمة ممتازة\n2,الغرفة صغيرة والسعر مرتفع\n",
        ",review\n0,الخدمة ممتازة\n1,الغرفة صغيرة والسعر مرتفع\n",
        "1\tالخدمة ممتازة\n2\tالغرفة صغيرة والسعر مرتفع\n",
        "".join(json.dumps({"id": n, "user": {"name": "x"}, "content": line}) + "\n" for n, line in enumerate(LINES)),
        "".join(json.dumps({"score": float("nan"), "tokens": line.split()}) + "\n\n" for line in LINES),
        json.dumps({"text": LINES[0] + "\ud83d"}) + "\n" + json.dumps({"text": LINES[1].replace(" ", "\n")}),
        "1\n00:00:01,000 --> 00:00:03,000\n{\\an8}<i>الخدمة ممتازة</i>\n\n"
        '2\n00:00:04,000 --> 00:00:06,000\n<font color="red">الغرفة صغيرة</font>\n\nوالسعر مرتفع\n',
        "WEBVTT - a film\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:03.000 line:0\n"
        " \n<v Ali>الخدمة<00:02.000><c> ممتازة</c>\n\nNOTE not text\n\nsecond\n00:00:04.000 --> 00:00:06.000\n"
        "الغرفة&nbsp;صغيرة\nوالسعر مرتفع\n",
    ],
    ids=range(13),
)
def test_the_content_alone_shows_the_format(saved, text):
    assert read(saved("input", text)) == LINES


@pytest.mark.parametrize(
    "text",
    [
        "ذهب الولد, ثم عاد\nجاء المعلم, ثم جلس\nقرأ الدرس, ثم خرج\n",
        "ذهب الولد,ثم عاد\nجاء المعلم,ثم جلس\nقرأ الدرس,ثم خرج\n",
        "نعم, OK\nلا, no thanks\nربما, maybe\n",
        "السعر 1,000\nالعدد 25,000\nالباقي 3,500\n",
        "Hello,world\nGood,morning\nThank,you\n",
        "قفا نبك من ذكرى حبيب ومنزل\tبسقط اللوى بين الدخول فحومل\nفتوضح فالمقراة لم يعف رسمها\tلما نسجتها من جنوب\n",
        "\tفقرة أولى هنا\n\tفقرة ثانية هنا\n\tفقرة ثالثة هنا\n",
        "أولا; ثم ثانيا\nثالثا; ثم رابعا\n",
        "الاسم:أحمد\nالعمر:عشرون\nالمدينة:القاهرة\nالعمل:طبيب\nالبلد:مصر\n",
        "{قل هو الله أحد}\n{الله الصمد}\n",
        '{"text": هكذا يبدأ السطر\nوهذا سطر آخر\n',
        '[1] مرجع أول\n["نعم"] قال\n',
        '["نعم"] قال\nثم سكت\n',
        "<s> جملة أولى </s>\n<s> جملة <unk> </s>\n",
        "<b>عنوان</b> ثم نص\n" + "سطر عادي\n" * 5,
        "1\nالفصل الأول\n\n2\nالفصل الثاني\n",
        "id,text is how a table begins, he said\nand this is more prose\nand more\n",
    ],
    ids=range(17),
)
def test_prose_is_never_taken_for_anything_else(saved, text):
    assert read(saved("input.txt", text)) == text.splitlines()


def test_lines_that_were_only_renamed_to_csv(saved):
    lines = ["ذهب الولد, ثم عاد", "جاء المعلم", 'قال "نعم", ثم سكت, ثم خرج']
    assert read(saved("lines.csv", "\n".join(lines))) == lines


def test_a_csv_of_one_column(saved):
    assert read(saved("one.csv", 'review\nالخدمة ممتازة\n""\n"نعم, ""لا""\nربما"\n')) == [
        LINES[0],
        "",
        'نعم, "لا" ربما',
    ]


def test_quotes_that_were_not_doubled(saved):
    table = 'label,text\n"a","قال "نعم" ثم, سكت"\n"b","ثم خرج"\n'
    assert read(saved("bare.csv", table)) == ['قال "نعم" ثم, سكت', "ثم خرج"]


def test_bare_quotes_between_tabs_join_no_rows():
    lines = ['a\t"It begins', 'ends"\tand ends"', '"\t"', 'x\t"two', 'lines"', "last\trow"]
    expected = [["a", '"It begins'], ['ends"', 'and ends"'], ['"', '"'], ["x", "two\nlines"], ["last", "row"]]
    assert list(read_rows(lines, "\t", "name")) == list(zip([1, 2, 3, 4, 6], expected, strict=True))


def test_choosing_a_column(saved):
    path = saved("news.csv", "id,Title,body\n1,خبر أول,ذهب الولد\n2,خبر آخر,عاد الولد\n")
    with pytest.raises(MorphembError, match=r"columns 2 \(Title\), 3 \(body\)\. .*--column 2"):
        read(path)
    assert read(path, column="title") == read(path, column=2) == read(path, column="2") == ["خبر أول", "خبر آخر"]
    for column in ("text", 0, 4):
        with pytest.raises(MorphembError, match=r"no column .* 1 \(id\), 2 \(Title\), 3 \(body\)"):
            read(path, column=column)
    with pytest.raises(MorphembError, match=r"No column .* language ru"):
        list(read_sentences(path, lang="ru"))


def test_labels_in_the_language_are_not_the_text(saved):
    rows = [f"{['وصول البطاقة', 'رسوم إضافية'][n % 2]},سؤال رقم {n} هنا\n" for n in range(30)]
    assert read(saved("intents.csv", "label,text\n" + "".join(rows)))[7] == "سؤال رقم 7 هنا"


def test_a_cell_longer_than_the_csv_modules_limit(saved):
    article = "كلمة " * 300_000 + "أخيرة"
    assert read(saved("long.csv", f'id,text\n1,"{article}"\n2,نص قصير\n')) == [article, "نص قصير"]
    assert read(saved("long", json.dumps({"body": article}) + '\n{"body": "نص قصير"}')) == [article, "نص قصير"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("squad.json", json.dumps({"version": "1.1", "data": [{"title": "نص"}]}), "one JSON document"),
        ("pretty", json.dumps({"text": "نص"}, indent=2), "one JSON document"),
        ("long", json.dumps([{"text": "نص"}] * 20_000, indent=2), "one JSON document"),
        ("array", json.dumps([{"text": "نص"}] * 20_000), "one JSON document"),
        ("strings", json.dumps(LINES), "one JSON document"),
        ("page", "<!DOCTYPE html>\n<html><body>نص</body></html>", "XML or HTML"),
        ("fragment", "<p>نص</p>\n<p>نص آخر</p>", "XML or HTML"),
        ("feed", '<?xml version="1.0"?><rss><item>نص</item></rss>', "XML or HTML"),
        ("news", '<DOC id="1">\n<TEXT>\nنص\nآخر\n</TEXT>\n</DOC>', "XML or HTML"),
        ("cut.jsonl", '{"text": "نص"}\n{"text": "ن', "line 2: not a whole JSON object"),
        ("open.csv", 'id,text\n1,نص أول\n2,"نص\n3,آخر\n', "line 3: a cell opens a quote"),
        ("wide.csv", "id,text\n" + "1,نص أول\n" * 9 + "2,نص,آخر\n", "line 11: 3 columns"),
        ("broken.tsv", "id\ttext\n1\tنص أول\nوبقيته\n2\tنص آخر\n", "line 3: 1 column"),
        ("cut.tmx", TMX.format("UTF-8")[:-30], "truncated"),
        ("late.srt", "1\n00:00:01,000 --> 00:00:03,000\nنص\n\n2\n4 --> 6\nآخر\n", "line 6: not a cue's timing"),
        ("chat", '{"id": 1, "messages": [{"content": "نص"}]}\n' * 2, "No column"),
        ("page.html", "نص <b>آخر</b>\n", "XML or HTML"),
        ("empty.vtt", "WEBVTT\n\nنص\n", "no cues"),
        ("mine.tmx", TMX.format("UTF-8").replace('"ar', '"fa'), "no unit in ar.*fa-EG"),
    ],
    ids=range(19),
)
def test_what_cannot_be_read_names_the_cause(saved, name, text, message):
    with pytest.raises(MorphembError, match=message):
        read(saved(name, text))
    assert read(saved(name, text), input_format="text") == text.splitlines()


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "windows-1256"])
def test_tmx_sides_are_picked_by_language(saved, encoding):
    path = saved("memory", TMX.format(encoding), encoding)
    arabic, english = ["أين المفاتيح؟", "سطر آخر"], ["Where are the keys?", "R&D here"]
    assert read(path) == arabic
    assert read_parallel(path) == read_parallel(path, path, languages=("ar", "en")) == (arabic, english)
    assert read_parallel(path, languages=("fr", "ar")) == (["Où sont les clés?"], arabic[:1])
    assert read(path, column="ar-EG") == arabic[:1]


@pytest.mark.parametrize("value", ['"expanded"', 'SYSTEM "{}"'])
def test_a_tmx_entity_is_not_expanded(saved, value):
    entity = value.format(saved("other", "expanded").as_uri())
    text = TMX.format("UTF-8").replace('SYSTEM "tmx14.dtd"', f"[<!ENTITY e {entity}>]").replace("سطر", "&e;")
    with pytest.raises(MorphembError, match="&e; is not expanded"):
        read(saved("memory", text))


def _as_delimited(rows, generator):
    stream, quoting = io.StringIO(), generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(stream, delimiter=generator.choice(",;\t"), quoting=quoting)
    writer.writerows([["id", "arabic", "english"], *([number, *row] for number, row in enumerate(rows))])
    return stream.getvalue()


def _as_dataframe(rows, generator):
    return pd.DataFrame(rows).to_csv(sep=generator.choice(",\t"), index=generator.random() < 0.5)


def _as_jsonl(rows, generator):
    return pd.DataFrame(rows, columns=["a", "b"]).to_json(orient="records", lines=True)


def _as_tmx(rows, generator):
    root = ElementTree.Element("tmx")
    body = ElementTree.SubElement(root, "body")
    for row in rows:
        unit = ElementTree.SubElement(body, "tu")
        for lang, text in generator.sample(list(zip(("ar", "en"), row, strict=True)), 2):
            ElementTree.SubElement(ElementTree.SubElement(unit, "tuv", {"xml:lang": lang}), "seg").text = text
    return ElementTree.tostring(root, "unicode")


def _as_subtitles(rows, generator):
    subtitles = pysubs2.SSAFile()
    subtitles.extend(pysubs2.SSAEvent(n * 1000, n * 1000 + 900, text=row[0]) for n, row in enumerate(rows))
    return subtitles.to_string(generator.choice(["srt", "vtt"]))


@pytest.mark.parametrize("write", [_as_delimited, _as_dataframe, _as_jsonl, _as_tmx, _as_subtitles])
def test_what_a_library_writes_is_read_back(saved, sample, write):
    sides = [(sample / f"train.{lang}").read_text(encoding="utf-8").splitlines() for lang in ("ar", "en")]
    pairs = list(zip(*sides, strict=True))
    marks = [",", ", ", ";", '"', '""', " \t", " \n", "'", " < ", " & ", "|", "#", " 🔑", " \n7 ", ""]
    for seed in range(40):
        generator = random.Random(seed)

        def marked(text, generator=generator):
            place = generator.randrange(len(text) + 1)
            return text[:place] + generator.choice(marks) + text[place:]

        rows = [[marked(marked(text)) for text in pair] for pair in generator.sample(pairs, generator.randint(3, 40))]
        if write is _as_subtitles:  # a blank line would end the cue
            rows = [["\n".join(filter(str.strip, text.split("\n"))) for text in row] for row in rows]
        compress = generator.choice([bytes, gzip.compress, bz2.compress, lzma.compress])
        path = saved("input", compress(write(rows, generator).encode(generator.choice(["utf-8", "utf-16"]))))
        expected = [[row[side].split() for row in rows] for side in (0, 1)]
        assert list(map(str.split, read(path))) == expected[0], seed
        if write is not _as_subtitles:
            assert [list(map(str.split, side)) for side in read_parallel(path, languages=("ar", "en"))] == expected, (
                seed
            )


def test_mangled_files_give_text_or_a_message(saved):
    generator, outcomes = random.Random(0), set()
    rows = [[line, "some text"] for line in LINES * 2]
    for _ in range(600):
        text = generator.choice([_as_delimited, _as_dataframe, _as_jsonl, _as_tmx, _as_subtitles])(rows, generator)
        for _ in range(generator.randrange(4)):
            start = generator.randrange(len(text) + 1)
            junk = generator.choice([*'\n\r\t,;<>"{}[]²#', "", "\n\n", "&#0;", "\\u0000", "null", text[:20]])
            text = text[:start] + junk + text[start + generator.choice([0, 1, 5, 50, 500]) :]
        path = saved(generator.choice(["input", "input.csv", "input.tsv", "input.jsonl", "input.tmx"]), text)
        try:
            lines = (
                read(path, column=generator.choice([None, 2])) if generator.random() < 0.5 else read_parallel(path)[0]
            )
            assert not any("\n" in line or "\0" in line for line in lines)
            outcomes.add(list)
        except MorphembError:
            outcomes.add(MorphembError)
    assert outcomes == {list, MorphembError}
