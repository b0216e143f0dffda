"""The scripted model. It says the same things to every contestant, each in its own format."""

import json
import re
from itertools import count

from tests.scripted import calls_tool

from .work import MENDS, SPARE_WORDS, Answering, Refining, cases

ADVICE = """\
1. Add one plain sentence for each criterion that still fails, near the end.
2. Keep every fact of the notice, and its order.
3. Use short sentences, and say who must do what."""
FAULTS = {
    "date": {
        "fault": "It says that the water will be off for most of a day, but not which day or when.",
        "fix": "In the second paragraph, give the day and the hours at which it stops and returns.",
    },
    "contact": {
        "fault": "The caretaker is named only for keys, and no way to reach anyone is given.",
        "fix": "Before the closing thanks, say who answers questions and how to reach them.",
    },
    "supply": {
        "fault": "Tenants are not told where to get drinking water while the supply is off.",
        "fix": "After the sentence on turning off the water, say where they can get some.",
    },
    "help": {
        "fault": "Nothing is offered to tenants who cannot carry water to their flats.",
        "fix": "Add a sentence that offers to bring them water, and says how to ask for that.",
    },
}
WORKING = (
    "The charge is the weight times the base rate. I then looked for a surcharge that applies."
)
DIAGNOSIS = "It used the base rate alone, and left out the surcharge for these goods on this route."


def model_for(work):
    """A function from a call to its role and its reply."""
    return Editor(work) if isinstance(work, Refining) else Clerk(work)


class Editor:
    """Every text differs from the others, and each cycle's texts meet one more criterion."""

    def __init__(self, work):
        self.work, self._written = work, count()

    def __call__(self, call):
        if call.role == "judge":
            return "judge", self._verdicts(call)
        if call.role == "mutator":
            return "mutator", ADVICE
        if "<advice>" in call.system + call.prompt:
            advice = f'<entry key="self">{ADVICE}</entry>'
            return "mutator", _fields(discussion=ADVICE, advice=advice)
        return "writer", self._text(call)

    def _text(self, call):
        number, work = next(self._written), self.work
        mends = list(MENDS.values())[: 1 + number // work.candidates]
        padding = ["Thank you again."] * SPARE_WORDS * (work.limited and number % 3 == 2)
        ending = " ".join(["The managing agent.", *mends, *padding, f"Our reference: {number}."])
        if '{"edits"' in call.system:
            last = call.tag("draft").splitlines()[-1]
            return json.dumps({"edits": [{"fault": "gaps", "search": last, "replace": ending}]})
        text = work.draft.removesuffix("The managing agent") + ending
        if "<improved>" in call.system + call.prompt:
            return _fields(improved=text)
        return f"```\n{text}\n```" if "within ``` blocks" in call.prompt else text

    def _verdicts(self, call):
        return json.dumps({name: self._verdict(call, name) for name in call.criteria})

    def _verdict(self, call, name):
        """With the fields that the prompt asks for, since the writer is later shown them."""
        evidence = (MENDS | {"meaning": "The managing agent"}).get(name)
        passes = bool(evidence) and evidence in call.tag("text")
        reason = f"The notice {'covers' if passes else 'says nothing on'} this point."
        verdict = {"reason": reason, "verdict": "PASS" if passes else "FAIL"}
        if '"faults"' not in call.prompt:
            return verdict
        claims = [_entry(number, line) for number, line in call.ledger(name).items()]
        return ({"claims": claims} if claims else {}) | {
            "reasoning": f"I read each paragraph with this criterion in mind. {reason}",
            "faults": [] if passes else [{"place": "", **FAULTS[name]}],
            "quote": evidence if passes else "",
            **verdict,
        }


def _entry(number, line):
    """The writer only adds to the draft, so each of its lines can be quoted from the text."""
    blank = {"statement": "", "working": "", "note": ""}
    return {"line": number, "quotes": [line], "status": "supported", **blank}


def _fields(**values):
    """DSPy's default format."""
    return "\n\n".join(f"<{name}>\n{value}\n</{name}>" for name, value in values.items())


class Clerk:
    """In training it gets every second row wrong, and draws one lesson from each mistake.

    It gets such a row right, as it does any question on a playbook, only if the row's lesson is in
    its prompt. It cites no other bullet.
    """

    def __init__(self, work):
        self._needs_bullet = isinstance(work, Answering)
        self._cases = cases(work.bullets if self._needs_bullet else work.rows)

    def __call__(self, call):
        if call.role == "curator":
            items = re.findall(r"^(lesson|pair) (\d+)", call.tag("items"), re.MULTILINE)
            actions = {"lesson": {"action": "add", "text": ""}, "pair": {"action": "keep"}}
            return "curator", json.dumps({f"{k} {n}": actions[k] for k, n in items})
        tools = json.dumps(call.body.get("tools"))
        case = self._cases[int(re.findall(r"Order (\d+)", call.tag("question") or call.prompt)[-1])]
        if "add_skill" in tools:
            return "curator", self._managed(call, case)
        if call.role == "reflector" or "key_insight" in tools:
            return "reflector", self._reflection(case, by_tool="key_insight" in tools)
        knows = case.then in call.prompt or not (self._needs_bullet or case.is_answered_wrongly)
        answer = case.answer if knows else "20"
        if "final_answer" in tools:
            return "writer", calls_tool("final_result", reasoning=WORKING, final_answer=answer)
        used = re.findall(rf"^\[(\S+)\].*{re.escape(case.then)}", call.prompt, re.MULTILINE)
        return "writer", json.dumps({"reasoning": WORKING, "used": used, "answer": answer})

    def _reflection(self, case, by_tool):
        wrong = case.is_answered_wrongly
        said, when, then = (DIAGNOSIS, case.when, case.then) if wrong else ("It is right.", "", "")
        if by_tool:
            return calls_tool(
                "final_result", reasoning=said, correct_approach=then, key_insight=when
            )
        lessons = [{"when": when, "then": then, "kind": "formula", "corrects": ""}] if wrong else []
        return json.dumps({"diagnosis": said, "lessons": lessons, "helpful": [], "harmful": []})

    def _managed(self, call, case):
        """The shortest way through ace-framework's tools. Its prompt asks for a search first."""
        if case.is_answered_wrongly and not call.tool_results:
            skill = {"issue": case.when, "insight": case.then, "keywords": [case.goods]}
            return calls_tool("add_skill", section="context", **skill)
        return calls_tool("final_result", reasoning="Done.")
