"""The pattern of a stem: what is left of it without its root."""

import re
from functools import lru_cache
from itertools import combinations

_HAMZAS = str.maketrans("أإآؤئ", "ءءءءء")


@lru_cache(maxsize=100_000)
def pattern_of(stem: str, root: str) -> str:
    """The stem with digits for those radicals that it shows: مَ1ا2ِي3."""
    radicals, letters = root.split(".") if root else [], stem.translate(_HAMZAS)
    for size in range(len(radicals), 0, -1):
        for shown in combinations(range(len(radicals)), size):
            # Greedy, as what looks like a radical is more often a prefix (مَمْلَك) than a suffix.
            if found := re.match("".join(f".*({re.escape(radicals[index])})" for index in shown), letters):
                digits = {found.start(group): str(index + 1) for group, index in enumerate(shown, 1)}
                return "".join(digits.get(position, letter) for position, letter in enumerate(stem))
    return ""
