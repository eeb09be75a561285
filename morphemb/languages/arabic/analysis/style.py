"""How analyses are written out."""

from dataclasses import dataclass

from morphemb.languages.arabic.segmentation.schemes import SCHEMES, UNSEGMENTED, Scheme


@dataclass(frozen=True)
class OutputStyle:
    scheme: Scheme = UNSEGMENTED
    restores_spelling: bool = False
    vocalizes_lemmas: bool = False

    @classmethod
    def of(cls, scheme: str, normalization: str) -> "OutputStyle":
        return cls(SCHEMES[scheme], normalization == "enr", normalization == "none")

    @property
    def rewrites(self) -> bool:
        return self.restores_spelling or self.scheme != UNSEGMENTED

    @property
    def lemmas_only(self) -> "OutputStyle":
        return OutputStyle(vocalizes_lemmas=self.vocalizes_lemmas)
