"""Turkish and Azerbaijani, which have a dotted and a dotless i in each case."""

from morphemb.languages.language import Language


class Turkish(Language):
    codes = frozenset({"tr", "az"})
    name = "Turkish"
    joins_at_apostrophes = True

    def lowercase(self, text: str) -> str:
        return super().lowercase(text.replace("I", "ı"))


LANGUAGE = Turkish
