"""Arabic names in Latin letters: telling that two spellings are one name, and spelling a name that is new."""

import re
import unicodedata

_LETTERS = "اأإآىةءئؤعبپتثجچحخدذرزسشصضطظغفڤقكگلمنهوي"
_ROMAN = "a,a,i,a,a,a,,i,u,a,b,p,t,th,j,ch,h,kh,d,dh,r,z,s,sh,s,d,t,z,gh,f,v,q,k,g,l,m,n,h,w,y"
_ROMAN_OF = dict(zip(_LETTERS, _ROMAN.split(","), strict=True))
# Consonants that writers of the two scripts take for one another.
_ALIKE = str.maketrans("pvcqgjz", "bfkkkks", "aeiouwyh'-")
_RUN = re.compile(f"[{_LETTERS}]+")
_UNSPELT = re.compile(
    f"(?![{_LETTERS}])[\u0610-\u061a\u0620-\u065f\u066e-\u06d3\u06d5-\u06ef\u06fa-\u06ff\u0750-\u08ff]"
)
_PROCLITICS = re.compile("([وف]?[بلك]?(?:ال)?)")


def is_arabic(word: str) -> bool:
    return all(letter in _ROMAN_OF for letter in word)


def _skeleton(latin: str) -> str:
    plain = unicodedata.normalize("NFKD", latin.lower()).encode("ascii", "ignore").decode()
    sounded = re.sub("c(?=[eiy])", "s", plain).replace("ph", "f").replace("x", "ks")
    return re.sub(r"(.)\1+", r"\1", sounded.translate(_ALIKE))


def same_name(arabic: str, latin: str) -> bool:
    """Whether they have the same two or more consonants, the Arabic word's proclitics aside."""
    wanted = _skeleton(latin)
    proclitics = len(_PROCLITICS.split(arabic, 1)[1])
    return len(wanted) > 1 and any(_skeleton(_spell(arabic[cut:])) == wanted for cut in range(proclitics + 1))


def romanize(text: str) -> str:
    """Each run of Arabic letters in Latin ones. Marks and the script's rarer letters are dropped."""
    return _RUN.sub(lambda run: _spell(run[0]), _UNSPELT.sub("", unicodedata.normalize("NFKC", text)))


def _spell(word: str) -> str:
    """Short vowels are not written, so this guesses an a after a first consonant, and within a longer run of them."""
    if word.startswith("ال") and len(word) > 4:
        return f"Al-{_spell(word[2:])}"
    word = re.sub("^[اأإ](?=[وي].)", "ء", word)
    spelled, run = "", 0
    for index, letter in enumerate(word):
        sound, following = _ROMAN_OF[letter], word[index + 1 : index + 2]
        before_vowel = following != "" and following in "اويىةع"
        if letter in "وي" and index and (run or not before_vowel):
            sound = "o" if letter == "و" else "i"
        if sound in "aiou":
            spelled, run = spelled + sound * (not spelled.endswith(sound)), 0
            continue
        run += 1
        spelled += sound
        if following and not before_vowel and (run == 2 or index == 0):
            spelled, run = spelled + "a", 0
    return spelled.capitalize()
