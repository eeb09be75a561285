"""Languages by code. Each folder here adds one, with a module `language` whose LANGUAGE is a subclass of Language."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from morphemb.languages.language import Language
from morphemb.runtime.errors import MorphembError

UNDETERMINED = "und"
DEFAULT_SOURCE, DEFAULT_TARGET = "ar", "en"


@cache
def language_classes() -> tuple[type[Language], ...]:
    folders = (module.name for module in iter_modules([str(Path(__file__).parent)]) if module.ispkg)
    return tuple(import_module(f"{__package__}.{folder}.language").LANGUAGE for folder in folders)


@cache
def get_language(code: str) -> Language:
    """The language of an ISO 639 code in any case, with or without a region. An unknown code gets the generic rules."""
    plain = re.split("[-_]", code.strip().lower())[0]
    for kind in language_classes():
        if plain in kind.codes or plain in kind.aliases:
            return kind(kind.aliases.get(plain, plain))
    if not re.fullmatch("[a-z]{2,3}", plain):
        raise MorphembError(f"--lang takes an ISO 639 code such as ar, en or cs, not {code!r}.")
    return Language(plain)


def guess_language(sample: Iterable[str]) -> Language:
    """The default language if most letters are in its script, and otherwise an undetermined one."""
    default = get_language(DEFAULT_SOURCE)
    return default if (default.script_share(sample) or 0) > 0.5 else get_language(UNDETERMINED)
