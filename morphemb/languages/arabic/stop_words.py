"""Arabic stop words: a model-written list of closed classes. A form that is often a content word (فهم) is left out."""

from functools import cache

_PRONOUNS = "ه ها هم هما هن ك كم كما كن نا ي"
_CLITICS = "و ف ب ك ل س ال"
_TAKING_PRONOUNS = "في من عن مع عند بين لدي إلي علي أن إن لكن لأن بأن كأن ل ب"
_TAKING_WA = """في من عن مع عند بين إلى على لدى حتى منذ خلال حول دون نحو ضد قبل بعد فوق تحت
أن إن لكن لأن بأن كأن ألا إلا إذ إذا لو لولا كي لكي أو أم أما إما بل ثم حيث كما بما لما مما عما ممن
فيما بينما عندما إنما
لا لم لن ما قد لقد سوف ليس ليست هل يا كان كانت كانوا يكون تكون أنا نحن أنت أنتم أنتما أنتن هو هي هم هما هن
هذا هذه هذان هذين هاتان هاتين هؤلاء ذلك تلك ذاك أولئك هنا هناك هكذا بهذا بهذه بذلك لهذا لهذه لذلك كذلك لذا
الذي التي الذين اللذان اللذين اللتان اللتين اللاتي اللواتي ماذا لماذا متى أين كيف كم أي أية كل بعض غير أيضا"""


@cache
def builtin_stop_words() -> frozenset[str]:
    pronouns, clitics = _PRONOUNS.split(), _CLITICS.split()
    words = {*_TAKING_WA.split(), "أنني", "إنني", "لكنني", "منا", "عنا"}
    words |= {word + pronoun for word in _TAKING_PRONOUNS.split() for pronoun in pronouns if word[-1] + pronoun != "يي"}
    words |= {conjunction + word for word in words for conjunction in "وف"}
    joined = {first + second + third for first in ("", "و", "ف") for second in ("", *"بكلس") for third in ("", "ال")}
    words |= {*clitics, *(f"{clitic}+" for clitic in joined if clitic), *(f"+{p}" for p in [*pronouns, "ني", "ما"])}
    return frozenset(words) - {"فلك", "فلي", "ولي", "فهم", "وهن", "فكم", "فلها"}
