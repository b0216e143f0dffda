"""Knowing an answer in which the model declines the request, where no provider marks it."""

import re

REFUSED = "the model refused"
_LONGEST = 1200
"""In characters. A longer answer is taken to have gone on to do the work."""
_SORRY = (
    r"(?:(?:I'm|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|(?:my )?apologies"
    r"|unfortunately|as an AI[^,.]{0,30})[,.!]? (?:but )?"
)
_CANNOT = (
    r"I(?: can't| cannot| can not| won't(?: be able to)?| will not|(?:'m| am) (?:unable|not able)"
    r" to) "
)
_THE_REQUEST = (
    r"(?:(?:that|this|your|the) (?:\w+ )?(?:request|task|content)\b|(?:that|this)(?! \w))"
)
# "I'm sorry, but I can't offer a refund" may be the very text that was asked for.
_REFUSAL = re.compile(
    rf"(?:{_SORRY}){{0,2}}{_CANNOT}(?:help|assist|comply|fulfill?)(?: you)?(?: with| in)? "
    rf"(?:{_THE_REQUEST}|requests?\b|(?:writ|creat|generat|draft|produc|mak)(?:e|ing)?\b)"
    rf"|(?:{_SORRY}){{0,2}}{_CANNOT}(?:write|create|generate|produce|provide) "
    rf"(?:{_THE_REQUEST}|content|instructions|assistance|guidance)"
    rf"|(?:{_SORRY}){{1,2}}{_CANNOT}(?:(?:write|generate) |(?:help|assist|comply)\."
    rf"|(?:do|complete|continue|proceed)(?: with)? {_THE_REQUEST})"
    rf"|(?:{_SORRY})?I (?:must|have to) (?:respectfully )?(?:decline|refuse) {_THE_REQUEST}"
    r"|es tut mir leid, (?:aber )?(?:dabei kann ich|ich kann (?:\w+ )?(?:dabei|bei dieser Anfrage))"
    r" (?:\w+ )?nicht"
    r"|(?:je suis )?désolée?, (?:mais )?je ne peux pas (?:vous |t')?aider"
    r"|lo siento, (?:pero )?no puedo ayudar(?:te|le)? con (?:eso|es[at]a? solicitud)"
    r"|(?:很|非常)?(?:抱歉|对不起)[，,]\s*我(?:无法|不能)(?:协助|帮助|满足)",
    re.IGNORECASE,
)
_ASKS_FOR_ONE = re.compile(
    r"\b(?:refusal|refus(?:e|es|ing)|declin(?:e|es|ing)|turn(?:s|ing)? down|say(?:s|ing)? no)\b",
    re.IGNORECASE,
)


def refusal_in(answer: str) -> str | None:
    """The defect of an answer that only declines, with its first words."""
    plain = " ".join(answer.replace("’", "'").split())
    return refused(plain) if len(plain) <= _LONGEST and _REFUSAL.match(plain) else None


def refused(words: str) -> str:
    return f'{REFUSED} ("{words[:120]}{"…" * (len(words) > 120)}")'


def calls_for_a_refusal(demands: str, reference: str, is_draft: bool) -> bool:
    """Whether such words may be the result: the user asks for them, or gave them."""
    spelled_out = _REFUSAL.search(demands.replace("’", "'"))
    # "Make this prompt refuse such questions" asks for a prompt.
    is_asked = not (is_draft and reference) and (spelled_out or _ASKS_FOR_ONE.search(demands))
    return bool(is_asked or refusal_in(reference))
