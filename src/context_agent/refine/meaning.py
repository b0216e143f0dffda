"""The losses of meaning that code can see in a prose draft, and that a judge tends to overlook."""

import asyncio
import re

from ..checks import Keeps
from ..checks.finding import CodeCheck, Finding
from ..checks.language import SameLanguage, is_foreign
from ..checks.obligations import content_words, rules_in
from ..constraints.requested_changes import asked_to_change
from ..engine.policy import Rubric

KEEPS_MEANING = "keeps_meaning"
_LANGUAGES = (
    "english|german|french|spanish|italian|portuguese|dutch|polish|czech|slovak|russian|ukrainian"
    "|swedish|danish|norwegian|finnish|greek|turkish|hungarian|romanian|bulgarian|croatian|serbian"
    "|arabic|hebrew|persian|farsi|urdu|hindi|bengali|tamil|telugu|thai|vietnamese|indonesian|malay"
    "|tagalog|swahili|catalan|chinese|mandarin|japanese|korean"
    "|englisch|deutsch|französisch|spanisch|italienisch|anglais|français|allemand|espagnol"
    "|ingl[eéê]s|español|alem[aá]n|franc[eéê]s|italiano|tedesco|português|engels|nederlands"
    "|angielsk|английск|русск"
)
_ASKS_FOR_A_LANGUAGE = re.compile(
    r"translat|locali[sz]e|übersetz|\btradu[cizt]|vertaal|tłumacz|översätt|çevir|перев[ео]д|переклад"
    r"|翻译|翻譯|翻訳|번역|ترجم|अनुवाद|英文|英语|英語|中文|日本語|영어"
    rf"|\b(?:in|into|to|use|it|an?|auf|ins|en|al|em|para|na|po|на|het) (?:\w+ )?(?:{_LANGUAGES})"
    rf"|\b(?:{_LANGUAGES}) (?:version|please|speak|reader|audience)",
    re.IGNORECASE,
)
_STAYS = re.compile(
    r"\b(?:keep|stay|remain|(?:do not|don['’]t|never|without) translat|nicht übersetz)[^.,;\n]*",
    re.IGNORECASE,
)
_LIFTS = re.compile(r"\b(?:allow|permit|let|no longer)\b([^.;\n]*)", re.IGNORECASE)


def vetoes_for(rubric: Rubric) -> dict[str, tuple[CodeCheck, ...]]:
    """What `keeps_meaning` must pass before it is judged, less what the user asks to change."""
    if not any(c.name == KEEPS_MEANING and c.against == "draft" for c in rubric.criteria):
        return {}
    asked = _ASKS_FOR_A_LANGUAGE.findall(_STAYS.sub("", rubric.demands))
    vetoes: list[CodeCheck] = [] if asked else [SameLanguage()]
    checks = (criterion.check for criterion in rubric.criteria)
    is_checked = any(isinstance(check, Keeps) and check.keeps == "rules" for check in checks)
    # A rule is known by its words, and those change with the language.
    if not is_checked and all("english" in words.lower() for words in asked):
        exempt = _rules_that_may_go(rubric.reference, rubric.demands)
        vetoes.append(_KeepsEnglishRules(keeps="rules", exempt=exempt))
    return {KEEPS_MEANING: tuple(vetoes)}


class _KeepsEnglishRules(Keeps):
    """In another language, a word such as "no" only looks like the start of a rule."""

    async def run(self, text: str, reference: str) -> Finding:
        finding = await super().run(text, reference)
        if not finding.passed and await asyncio.to_thread(is_foreign, reference):
            return Finding(passed=True, reason="the original is not in English")
        return finding


def _rules_that_may_go(draft: str, demands: str) -> tuple[str, ...]:
    if not (rules := rules_in(draft)):
        return ()
    allowed = content_words(" ".join(_LIFTS.findall(demands)))
    lifted = [rule for rule in rules if content_words(rule) & allowed]
    return (*asked_to_change(draft, demands)["rules"], *lifted)
