"""The analyses that a trained analyser considers for a word, each with the features by which it is scored.

They come from the annotated words, from the underlying analyser, and from the lemma rules that those words show.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from math import log2
from typing import Any, NamedTuple

from morphemb.context.examples import LONGEST_AFFIX, LONGEST_WORD, ExampleCounts, LemmaRule, endings
from morphemb.languages.candidates import Candidates, Tag
from morphemb.languages.language import UNSEGMENTED, Language

# A word that was annotated more often than this gets no guesses.
_RARE = 3
_BASE_ROWS = 6
# A rule is no guess if fewer than one in so many words with the ending follow it.
_RARE_RULE = 25


class BaseRow(NamedTuple):
    """One of the underlying analyser's candidates."""

    row: int
    lemma: str
    lexeme: str
    tag: str
    cost: float
    analyzed: bool


class Proposal(NamedTuple):
    lemma: str
    tag: int
    base_row: int | None  # the underlying candidate that has this lemma
    is_known: bool


class Proposals(NamedTuple):
    """Proposal i has the features features[sum(sizes[:i]):][:sizes[i]]."""

    items: list[Proposal]
    features: list[str]
    sizes: list[int]


def base_rows(words: Sequence[str], found: Candidates) -> Iterator[list[BaseRow]]:
    names = [f"{t.pos} {t.features} {[clitic.form for clitic in (*t.proclitics, *t.enclitics)]}" for t in found.tags]
    tags, costs, analyzed = found.tag_ids.tolist(), found.costs.tolist(), found.analyzed.tolist()
    bounds = found.offsets.tolist()
    for word, start, stop in zip(words, bounds, bounds[1:], strict=False):
        yield [
            BaseRow(
                row, found.lemmas[row] or word, found.lexemes[row] or word, names[tags[row]], costs[row], analyzed[row]
            )
            for row in range(start, min(stop, start + _BASE_ROWS))
        ]


def plain_word(word: str, language: Language) -> str:
    return language.lowercase(language.strip_marks(word, UNSEGMENTED))


def _size(count: int) -> int:
    return min(count.bit_length(), 7)


@lru_cache(maxsize=100_000)
def _share(count: int, total: int) -> str:
    return f"{min(round(2 * log2(total / count)), 12)}/{min(total.bit_length(), 5)}"


class Proposer:
    def __init__(self, counts: ExampleCounts, tags: Sequence[Tag], language: Language) -> None:
        self.counts, self.tags, self.language = counts, tags, language

    def __call__(self, typed: str, base: list[BaseRow], left_out: dict[Hashable, Any] | None = None) -> Proposals:
        return _Word(self, typed, left_out or {}).proposals(base)


class _Word:
    def __init__(self, proposer: Proposer, typed: str, left_out: dict[Hashable, Any]) -> None:
        self._counts, self._tags = proposer.counts, proposer.tags
        self._commonest = partial(self._counts.commonest, left_out)
        self._cased = proposer.language.strip_marks(typed, UNSEGMENTED)
        self._word = plain_word(typed, proposer.language)
        self._folded = self._counts.fold(self._word)
        # Features of each lemma, whatever its tag, and of each lemma with a tag.
        self._lemmas: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._pairs: defaultdict[tuple[str, int], dict[str, str]] = defaultdict(dict)
        self._base_rows: dict[str, BaseRow] = {}

    def _spellings(self, lemma: str) -> list[str]:
        """How the annotation writes this lemma, if it has it."""
        return [known for known, _, _ in self._commonest("folded lemma", self._counts.fold(lemma), most=3)]

    def proposals(self, base: list[BaseRow]) -> Proposals:
        seen = self._add_annotated()
        self._add_base(base if seen <= _RARE else [row for row in base if row.cost < 1], seen <= _RARE)
        if seen <= _RARE and len(self._word) <= LONGEST_WORD:
            self._add_by_rules(guesses=seen < 2)
        if not self._pairs:
            tags = self._commonest("prefix", "", most=1)
            self._pairs[base[0].lemma, tags[0][0] if tags else 0] = {}
        word, typed = self._folded, self._cased
        shape = "0" if any(map(str.isdigit, typed)) else "A" if typed[:1].isupper() else "a" if typed.isalpha() else "."
        state = "seen" if seen > _RARE else "rare" if seen else "new"
        of_lemmas = {lemma: self._lemma_features(lemma, shape, state, base[0]) for lemma, _ in self._pairs}
        found = Proposals([], [], [])
        # How each feature of the word's spelling begins; a tag or a part of speech ends it.
        for_tag, for_pos = [f"{state} tag "], []
        if seen <= _RARE:
            for_tag += f"base {base[0].tag} ", f"start {word[:1]} ", *(f"end{n} {word[-n:]} " for n in (1, 2, 3))
            for_pos = [f"shape {shape} ", f"start {word[:2]} ", f"end {word[-2:]} ", f"length {min(len(word), 9)} "]
        of_tags = {
            tag: [start + str(tag) for start in for_tag] + [start + self._tags[tag].pos for start in for_pos]
            for tag in {tag for _, tag in self._pairs}
        }
        for (lemma, tag), own in self._pairs.items():
            features, pos_shares = of_lemmas[lemma]
            features = features + of_tags[tag] + [f"{state} {name} {value}" for name, value in own.items()]
            features.append(f"{state} lemma's pos {pos_shares.get(self._tags[tag].pos, bool(pos_shares))}")
            row = self._base_rows.get(lemma)
            found.items.append(Proposal(lemma, tag, row and row.row, bool(pos_shares or (row and row.analyzed))))
            found.features.extend(features)
            found.sizes.append(len(features))
        return found

    def _lemma_features(self, lemma: str, shape: str, state: str, first: BaseRow) -> tuple[list[str], dict[str, str]]:
        """Also the share of each part of speech that the lemma has had. `first` is the likeliest underlying row."""
        known = self._commonest("pos", lemma, most=4)
        folded, own = self._counts.fold(lemma), self._lemmas[lemma]
        size = _size(known[0][2]) if known else 0
        features = [f"{state} {name} {value}" for name, value in own.items()]
        features += f"{state} known {size} {'base' in own}", f"{state} sources {' '.join(sorted(own))} {bool(known)}"
        if state != "seen":
            features += f"case {shape} {lemma[:1].isupper()} {bool(known)}", f"same {folded == self._folded} {shape}"
            features += (
                f"lemma's length {min(len(folded), 8)} {bool(known)}",
                f"lemma's end {folded[-2:]} {bool(known)}",
            )
            # How far to trust the underlying analyser depends on whether it and the annotation know its first choice.
            trust = first.analyzed, bool(self._commonest("base lexeme", first.lexeme, most=1))
            cost = min(round(2 * row.cost), 4) if (row := self._base_rows.get(lemma)) else None
            features += f"{state} trust {trust} {cost} {bool(known)}", f"rule and base {cost} {size}"
            features.append(
                f"shorter {min(len(self._counts.fold(first.lemma)) - len(folded), 3)} {first.analyzed} {cost is None}"
            )
            word, cut = self._folded, self._folded.find(folded[:2])
            features += f"cut {word[:1]} {cut}", f"cut {word[:2]} {cut}", f"ends {word[-2:]} {folded[-1:]}"
        return features, {pos: _share(count, total) for pos, count, total in known}

    def _add_annotated(self) -> int:
        """Return how often the word was annotated."""
        exact = self._commonest("word", self._word, most=8)
        for name, found in (("word", exact), ("folded", self._commonest("folded word", self._folded, most=8))):
            totals: defaultdict[str, int] = defaultdict(int)
            for (lemma, tag), count, total in found:
                totals[lemma] += count
                self._pairs[lemma, tag][f"{name}'s tag"] = _share(count, total)
                self._lemmas[lemma][name] = _share(totals[lemma], total)
        return exact[0][2] if exact else 0

    def _add_base(self, base: list[BaseRow], adds_tags: bool) -> None:
        for row in base:
            cost = f"{min(round(3 * row.cost), 9)} {row.analyzed}"
            sources = dict.fromkeys(self._spellings(row.lemma) or [row.lemma], ("base", cost))
            for lemma, count, total in self._commonest("base lexeme", row.lexeme, most=2):
                self._lemmas[lemma].setdefault("mapped", f"{_share(count, total)} {row.cost == 0}")
                sources.setdefault(lemma, ("through base", cost))
            tags = self._commonest("base tag", row.tag, most=3)
            for lemma, (name, value) in sources.items():
                self._base_rows.setdefault(lemma, row)
                self._lemmas[lemma].setdefault(name, value)
                for tag, count, total in tags:
                    if adds_tags or (lemma, tag) in self._pairs:
                        own = self._pairs[lemma, tag]
                        own.setdefault("base tag", _share(count, total))
                        own.setdefault("base tag's cost", cost)
                if adds_tags:
                    rule = LemmaRule.between(self._folded, self._counts.fold(lemma), lemma[:1].isupper())
                    if not (self._add_rule(lemma, rule) or tags) and (any_tag := self._commonest("prefix", "", most=1)):
                        self._pairs[lemma, any_tag[0][0]]["any tag"] = ""

    def _add_rule(self, lemma: str, rule: LemmaRule) -> bool:
        """Add the tags that go with the rule, and with a part of speech that the lemma is known to have."""
        tags = self._commonest("rule", rule, most=2)
        if tags:
            self._lemmas[lemma].setdefault("rule's count", str(_size(tags[0][2])))
            self._lemmas[lemma].setdefault("rule", " ".join(rule[:4]) if tags[0][2] > 2 else "")
        for tag, count, total in tags:
            self._pairs[lemma, tag].setdefault("rule's tag", _share(count, total))
        for pos, _, _ in self._commonest("pos", lemma, most=2):
            for tag, count, total in self._commonest("rule and pos", rule, pos, most=3):
                self._pairs[lemma, tag].setdefault("rule's tag by pos", _share(count, total))
        return bool(tags)

    def _add_by_rules(self, guesses: bool) -> None:
        word, counts = self._folded, self._counts
        sizes = range(min(len(word) - 1, LONGEST_AFFIX + 1))
        suffixes = [suffix for size in sizes if (suffix := word[len(word) - size :]) in counts.suffixes]
        for prefix in filter(counts.prefixes.__contains__, (word[:size] for size in sizes)):
            for suffix in suffixes:
                if len(prefix) + len(suffix) + 2 <= len(word):
                    self._add_known_lemmas(prefix, suffix)
            if guesses:
                self._add_guesses(prefix)

    def _add_known_lemmas(self, prefix: str, suffix: str) -> None:
        """Those that a rule makes of the word, or that another word has which a rule makes of it."""
        for rule, count, _ in self._commonest("affixes", prefix, suffix, most=8):
            made = rule.applied(self._folded)
            for lemma, _, _ in self._commonest("folded lemma", made, most=2):
                self._add_rule(lemma, rule)
            if count > 2 and made != self._folded:
                for (lemma, _), _, _ in self._commonest("folded word", made, most=1):
                    self._lemmas[lemma].setdefault("other word", f"{_size(count)} {min(len(made), 6)}")
                    for tag, tag_count, total in self._commonest("rule", rule, most=2):
                        self._pairs[lemma, tag].setdefault("other word's tag", _share(tag_count, total))

    def _add_guesses(self, prefix: str) -> None:
        """The commonest rules of the words that end as this one does, from the longest shared ending down."""
        wanted = 3 if prefix else 6
        if prefix and sum(total for _, _, total in self._commonest("prefix", prefix, most=1)) < 3:
            return
        # Folding may change a word's length, and then only the folded word can be cut where a rule says.
        spellings = (self._word, self._cased) if len(self._cased) == len(self._word) == len(self._folded) else None
        for ending in endings(self._folded[len(prefix) :]):
            for (rule, tag), count, total in self._commonest("ending", prefix, ending, most=4):
                if len(prefix) + len(rule.suffix) + 1 >= len(self._folded) or _RARE_RULE * count < total:
                    continue
                made = rule.applied(spellings[rule.keeps_capital] if spellings else self._folded)
                same = [lemma for lemma in self._spellings(made) if lemma[:1].isupper() == made[:1].isupper()]
                lemma = same[0] if same else made
                if "ending" not in (own := self._pairs[lemma, tag]):
                    own["ending"], own["ending's length"] = _share(count, total), f"{len(ending)} {_size(count)}"
                    self._lemmas[lemma].setdefault("guess", f"{len(ending)} {len(prefix)}")
                    self._lemmas[lemma].setdefault("rule", " ".join(rule[:4]) if count > 2 else "")
                    wanted -= 1
            if wanted <= 0:
                return
