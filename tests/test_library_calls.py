"""A library call prints nothing, and leaves the process as it found it.

The calls are made in a fresh process, by running this file, so that what importing does is seen too.
"""

import logging
import os
import random
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

STORED = Path(__file__).parent / "stored" / "v1" / "defaults"
CALLS = """
import morphemb, nmt
ar, en = stored / "train.ar", stored / "train.en"
tiny = {"dim": 8, "epochs": 1, "min_count": 1, "sample": 0}
morphemb.Pipeline(scheme="D3", stop_words="builtin").analyze("وبالمفاتيح")
morphemb.Pipeline(lang="en").detokenize(["Yes", "."])
morphemb.join_clitics([morphemb.from_buckwalter(morphemb.to_buckwalter("كتاب"))])
list(morphemb.preprocess(ar, output="lemmas"))
morphemb.preprocess_parallel(ar, en, max_length=5)
lines = morphemb.read_parallel(ar, en)[0]
Path("table.csv").write_text("id,text\\n1,ذهب الولد إلى المدرسة\\n2,قرأت البنت كتابا\\n", "utf-8")
morphemb.build_corpus(["table.csv", morphemb.Sentences(lines)], "corpus")
morphemb.describe_corpus(morphemb.Corpus.load("corpus"), ar)
vectors = morphemb.train("hybrid", ar, checkpoint=morphemb.Checkpoints("checkpoint", 0), **tiny)
vectors.save("vectors"), vectors.export("vectors.vec"), vectors.most_similar("وبالمستشفيات")
morphemb.import_vectors("vectors.vec")
morphemb.Vectors.load("vectors"), morphemb.BilingualVectors.load(stored / "bilingual")
words = [word for word in morphemb.load("vectors").words if word.isalpha()]
Path("pairs.tsv").write_text("".join(f"{words[n]}\\t{words[n + 20]}\\t{n % 7}\\n" for n in range(20)), "utf-8")
score = morphemb.evaluate_similarity(vectors, morphemb.read_pairs("pairs.tsv"))
morphemb.compare_similarity(score, score)
dictionary = Path(morphemb.__file__).parent / "sample" / "dictionary.tsv"
morphemb.evaluate_lexicon(both := morphemb.train_bilbowa(ar, en, **tiny), dictionary)
morphemb.evaluate_alignment(["0-0"] * len(lines), morphemb.align(both, ar, en))
morphemb.mine(both, ar, en), morphemb.filter_pairs(both, ar, en), morphemb.build_glossary(both, ar, en)
Path("lemmas.tsv").write_text("المفاتيح\\tمفتاح\\nوالكتب\\tكتاب\\n", "utf-8")
morphemb.evaluate_lemmas("lemmas.tsv"), morphemb.train_analyzer("lemmas.tsv", "analyzer")
morphemb.evaluate_analogy(vectors, [words[:4]]), morphemb.evaluate_sts(vectors, dictionary.with_name("sts.tsv"))
morphemb.SimilarityExperiment(ar, "pairs.tsv", rows=["word2vec"], vectors=tiny).run("comparison")
morphemb.BilingualExperiment((ar, en), dictionary).plan("comparison")
morphemb.TranslationExperiment((ar, en), (ar, en), (ar, en)).plan("comparison")
nmt.train((ar, en), (ar, en), "translator", embeddings=vectors, hidden=8, layers=1, epochs=1, threads=1)
nmt.Translator.load("translator").translate(lines[:2]), nmt.describe_translator("translator")
morphemb.SentenceVectorizer(vectors).fit_transform(lines)
"""


def state():
    return {
        **{f"environment variable {name}": value for name, value in os.environ.items()},
        **{f"handler of {number!r}": signal.getsignal(number) for number in signal.Signals},
        "working folder": Path.cwd(),
        "root logger": (logging.root.level, [*logging.root.handlers]),
        "standard streams": (sys.stdin, sys.stdout, sys.stdout.encoding, sys.stderr),
        "random state": random.getstate(),
        "scratch files": sorted(Path(tempfile.gettempdir()).glob("morphemb*")),
    }


def test_no_call_prints_or_changes_the_process(tmp_path):
    # The libraries that this process has loaded may already have set variables, which would hide their being set.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("KMP_", "THP_", "TORCH"))}
    environment["TMPDIR"] = str(tmp_path)
    child = subprocess.run([sys.executable, __file__], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (child.returncode, child.stdout, child.stderr) == (0, "", "")


def test_every_public_function_is_called():
    import morphemb

    functions = [name for name in morphemb.__all__ if not name.endswith(("Error", "Token"))]
    assert [name for name in functions if f"morphemb.{name}" not in CALLS] == []


if __name__ == "__main__":
    names = {"stored": STORED, "Path": Path}
    for call in CALLS.strip().splitlines():
        if "Vectorizer" in call:
            # Whoever wants a scikit-learn step has imported it, and it sets OpenMP's variables for itself.
            exec("import sklearn")
        before = state()
        exec(call, names)
        after = state()
        for what in sorted({*before, *after}):
            if before.get(what) != after.get(what):
                print(f"The {what} was changed by: {call}")
