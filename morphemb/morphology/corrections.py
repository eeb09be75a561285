from morphemb.morphology.calima import Morpheme


def corrected_stems(stems: list[Morpheme]) -> list[Morpheme]:
    return stems


def clitic_correction(d3: str) -> str:
    return d3
