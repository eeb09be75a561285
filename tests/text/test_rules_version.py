import json
import zlib

from morphemb.text.pipeline import RULES_VERSION, Pipeline


def test_the_rules_do_not_change_without_their_version(sample):
    """Stored models keep their words only if the version rises. After a release, a new digest needs a new version."""
    lines = (sample / "dev.ar").read_text(encoding="utf-8").splitlines()
    tokens = [Pipeline(scheme=scheme).with_lemmas().learn(lines).analyze_lines(lines) for scheme in ("D0", "D3")]
    entries = [[[token[:2] for token in line] for line in text] for text in tokens]
    assert (RULES_VERSION, zlib.crc32(json.dumps(entries).encode())) == (3, 2494839062)
