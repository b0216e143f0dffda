"""`dspy.Refine` around a plain `Predict`, with as many tries as the others have candidates."""

import dspy
from dspy.lm15 import Config, Message, Request

from .peer_judge import goal, judged


def refining(work, url):
    model = dspy.LM("openai/scripted", "chat", api_base=url, max_tokens=4000, cache=False)
    # Without its fallback, a reply in the wrong format cannot pass for one more call.
    dspy.configure(lm=model, adapter=dspy.XMLAdapter(use_json_adapter_fallback=False))
    scores, tries = [], work.cycles * work.candidates

    def complete(messages):
        system, user = (message["content"] for message in messages)
        asked = Request(
            model=model.model,
            system=system,
            messages=(Message.user(user),),
            config=Config(max_tokens=4000),
        )
        return model(asked).text

    def score(text):
        scores.append(judged(work, text, complete, checks_first=False)[0])
        return scores[-1]

    # Refine sends this function's source to the model, so it is kept short.
    def reward(_, prediction):
        return score(prediction.improved)

    writer = dspy.Predict(dspy.Signature("draft -> improved", goal(work)))
    refine = dspy.Refine(writer, tries, reward, len(work.criteria))

    def run():
        refine(draft=work.draft)
        if refine.fail_count < tries:
            raise RuntimeError("Refine passed over a try that failed.")
        return max(scores)

    return run
