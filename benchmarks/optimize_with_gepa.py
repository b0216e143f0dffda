"""GEPA's arm of `optimize.py`, set for a small budget.

- Feedback names the right answer, for right replies too, and says how a reply is scored.
- The minibatch is larger than its default of 3, in which a right-or-wrong score mostly ties.
- It edits its best prompt, since a few candidates make no Pareto front. `--parents` changes that.
- A prompt pays for a training row once. The adapter sees to that: `cache_evaluation` keys rows by
  their place in a list, and so would take training row 3 for validation row 3.
- Its reflection prompt is its own, with one more paragraph on the target, which we get too.

To resume, it runs again from the start, with a fixed seed and the saved replies.
"""

import sys

import gepa
from gepa.strategies.instruction_proposal import InstructionProposalSignature
from optimize_tasks import Answers, Outcome, is_right
from pydantic_ai import ModelAPIError

MOST_ITERATIONS = 200
"""One that meets only rows it has seen costs nothing, so the budget alone would not end it."""


class Adapter:
    propose_new_texts = None

    def __init__(self, target):
        self.target, self.paid = target, set()

    def evaluate(self, batch, candidate, capture_traces=False):
        prompt, before = candidate["prompt"], len(self.paid)
        self.paid |= {(prompt, row.question) for row in batch}
        answers = [self.target.answer(prompt, row.question) for row in batch]
        pairs = list(zip(batch, answers, strict=True))
        scores = [float(is_right(*pair)) for pair in pairs]
        return gepa.EvaluationBatch(
            answers, scores, pairs, num_metric_calls=len(self.paid) - before
        )

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        records = [
            {"Inputs": row.question, "Generated Outputs": said, "Feedback": _feedback(row, said)}
            for row, said in eval_batch.trajectories
        ]
        return {"prompt": records}


def _feedback(row, said):
    if is_right(row, said):
        return f"Right. The answer is {row.answer}"
    return f"Wrong. Apart from case and a full stop, the whole reply must be: {row.answer}"


class Log:
    def log(self, message):
        print(message.partition("\n")[0][:120], file=sys.stderr, flush=True)


def optimized(task, target, args):
    adapter, proposer, asked = Adapter(target), Answers(args.model, args.base_url), []

    def reflect(prompt):
        asked.append(prompt)
        occasion = args.name, asked.count(prompt)
        try:
            return proposer.to([{"role": "user", "content": prompt}], occasion)[0]
        except ModelAPIError as error:  # GEPA would log an `Exception`, and spend on.
            raise SystemExit(str(error)) from error

    def is_over(state):
        """When one more candidate cannot be paid for. It may pass the budget by one minibatch."""
        needed = args.minibatch + len(task.validation)
        is_spent = state.total_num_evals + needed > args.rollouts
        return is_spent or max(state.program_full_scores_val_set) == 1 or state.i > MOST_ITERATIONS

    usual, _, last = InstructionProposalSignature.default_prompt_template.rpartition("\n\n")
    result = gepa.optimize(
        {"prompt": task.seed},
        task.training,
        task.validation,
        adapter=adapter,
        reflection_lm=reflect,
        reflection_prompt_template="\n\n".join([usual, target.about, last]),
        reflection_minibatch_size=args.minibatch,
        candidate_selection_strategy=args.parents,
        stop_callbacks=is_over,
        logger=Log(),
    )
    rows, curve = len(task.validation), []
    for begun, mean in zip(result.discovery_eval_counts, result.val_aggregate_scores, strict=True):
        if not curve or round(mean * rows) > curve[-1][1]:
            curve.append((begun + rows, round(mean * rows)))
    return Outcome(result.best_candidate["prompt"], curve, result.total_metric_calls, len(asked))
