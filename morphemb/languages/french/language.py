"""French, which sets some punctuation apart with a space."""

from morphemb.languages.language import Language


class French(Language):
    codes = frozenset({"fr"})
    name = "French"
    spaced_punctuation = frozenset("?!:;%«»—")
    joins_at_apostrophes = True


LANGUAGE = French
