"""`dspy.Refine` around a plain `Predict`, with as many tries as the others have candidates."""

import dspy

from .peer_judge import goal, judged


def refining(work, url, checks_first=False):
    model = dspy.LM("openai/scripted", "chat", api_base=url, max_tokens=4000, cache=False)
    dspy.configure(lm=model)
    scores = []

    def score(text):
        scores.append(judged(work, text, lambda said: model(messages=said)[0], checks_first)[0])
        return scores[-1]

    def reward(_, prediction):
        return score(prediction.improved)

    writer = dspy.Predict(dspy.Signature("draft -> improved", goal(work)))
    refine = dspy.Refine(writer, work.cycles * work.candidates, reward, len(work.criteria))

    def run():
        refine(draft=work.draft)
        return max(scores)

    return run
