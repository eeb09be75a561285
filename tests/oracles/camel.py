"""camel-tools itself, as an oracle and as the benchmark's peer: made to load without a network."""

import json
import os
import re
from pathlib import Path


def write_catalogue(folder, components=None):
    """camel_tools downloads its catalogue when it is imported, unless CAMELTOOLS_DATA has one."""
    catalogue = {"version": "1.6", "packages": {}, "components": components or {}}
    (Path(folder) / "catalogue.json").write_text(json.dumps(catalogue))


def modernize(source, target):
    """Rewrite almor-msa-r13 in the format of camel-tools 1.6."""
    text = re.sub(r"\b(pos|lex|pos_lex)_freq\b", r"\1_logprob", Path(source).read_text(encoding="utf-8"))
    section = "###TOKENIZATIONS###\nTOKENIZATION d1seg d2seg d3seg atbseg d1tok d2tok d3tok atbtok\n"
    lines = text.replace("###STEMBACKOFF###", section + "###STEMBACKOFF###").split("\n")
    for index in range(lines.index("###SUFFIXES###"), lines.index("###STEMS###")):
        if "d3seg:" in lines[index] and "d3tok:" not in lines[index]:
            lines[index] += "".join(
                f" {name}tok:{value}" for name, value in re.findall(r"(d3|atb)seg:(\S*)", lines[index])
            )
    Path(target).write_text("\n".join(lines), encoding="utf-8")


def load_analyzer(database, scratch, backoff="NONE"):
    write_catalogue(scratch)
    before = os.environ.copy()
    # The import also makes a folder in the home directory.
    os.environ.update(CAMELTOOLS_DATA=str(scratch), HOME=str(scratch))
    try:
        from camel_tools.morphology.analyzer import Analyzer
        from camel_tools.morphology.database import MorphologyDB
    finally:
        os.environ.clear()
        os.environ.update(before)
    modernize(database, Path(scratch) / "morphology.db")
    return Analyzer(MorphologyDB(str(Path(scratch) / "morphology.db")), backoff)
