"""Optimise a prompt with context-agent and with GEPA, on the same rows and models. It resumes.

    uv pip install gepa==0.1.4
    python benchmarks/optimize.py DATA --model NAME --base-url URL --target NAME --target-url URL

GEPA needs no other package, so it runs in this process, and both are scored by the same code.
Neither sees the test rows. Banking is for tuning, and is tested on its validation file.
"""

import argparse
import json
from pathlib import Path

from measuring import finished, options, saved_as, share
from optimize_tasks import TASKS, Answers, Outcome, Target, is_right, read_task
from pydantic_ai import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from context_agent import ContextAgent, PromptProgram, Store
from context_agent.core.optimization import RowAnswer
from context_agent.optimize.paired import compare

ARMS = ("seed", "ours", "gepa")
A_YEAR = 365 * 24 * 3600


def with_us(task, target, args):
    """As shipped. The target is a model and not a `runner`, as it is for the command."""

    def answer(messages, info):
        system, question = info.instructions, messages[-1].parts[-1].content
        return ModelResponse(parts=[TextPart(target.answer(system, question))])

    agent = ContextAgent(
        args.model,
        base_url=args.base_url,
        target_model=FunctionModel(answer, model_name=args.target),
        profile={"mutator": "large", "target": "small"},
        timeout=A_YEAR,
        concurrency=1,
        store=Store(kept_as(task, "ours", args).with_suffix(".db")),
    )
    program = PromptProgram(
        rows=task.training,
        validation=task.validation,
        rollouts=args.rollouts,
        mutator_instructions=target.about,
    )
    result = finished(agent.run_program_sync(program, task.seed, run_id=task.name))
    record, seed = result.optimization, result.optimization.candidates[0]
    curve = [(len(task.validation), seed.validation_score)]
    curve += [(c.accepted_at, c.validation_score) for c in record.candidates if c.accepted_at]
    return Outcome(result.best_output, sorted(curve), record.rollouts, record.proposer_calls)


def with_gepa(task, target, args):
    from optimize_with_gepa import optimized  # The other arms run without GEPA.

    return optimized(task, target, args)


def kept_as(task, arm, args):
    sizes = args.rollouts, args.train, args.validation, args.answer_tokens
    own = (args.minibatch, args.parents) if arm == "gepa" else ()
    name = saved_as(args.name, task.name, arm, args.model, args.target, *sizes, *own)
    return name.with_suffix(".json")


def outcomes_of(task, target, args):
    """Those of the arms that were asked for, and of any that finished earlier."""
    outcomes = {}
    for arm, optimize in (("ours", with_us), ("gepa", with_gepa)):
        path = kept_as(task, arm, args)
        if arm in args.arms and not path.exists():
            path.write_text(json.dumps(vars(optimize(task, target, args)), indent=1))
        if path.exists():
            outcomes[arm] = Outcome(**json.loads(path.read_text()))
    return outcomes


def tested(prompt, task, target):
    answers = {}
    for row in task.test:
        text = target.answer(prompt, row.question)
        status = "PASS" if is_right(row, text) else "FAIL"
        answers[row.question] = RowAnswer(text=text, status=status, reason="")
    return answers


def measure(task, target, args):
    outcomes, answers = outcomes_of(task, target, args), {}
    prompts = {"seed": task.seed} | {arm: outcome.prompt for arm, outcome in outcomes.items()}
    print(f"{task.name}: {len(task.training)} training and {len(task.validation)} validation rows")
    for arm, outcome in outcomes.items():
        print(f"  {arm}: {outcome.rollouts} rollouts, {outcome.proposals} calls to the proposer")
        print(f"  {arm}: best validation score by rollouts: {outcome.curve}", flush=True)
    if "gepa" in outcomes:
        goal = outcomes["gepa"].curve[-1][1]
        for arm, outcome in outcomes.items():
            reached = next((spent for spent, score in outcome.curve if score >= goal), "never")
            print(f"  {arm}: rollouts to reach GEPA's final validation score, {goal}: {reached}")
    for arm, prompt in prompts.items():
        if arm in args.arms and task.test:
            answers[arm] = tested(prompt, task, target)
            right = sum(answer.status == "PASS" for answer in answers[arm].values())
            score = share(right, len(task.test))
            print(f"  {arm}: test {score}; {len(prompt):,} characters", flush=True)
    for before, after in (("seed", "ours"), ("seed", "gepa"), ("gepa", "ours")):
        if before in answers and after in answers:
            paired = compare(answers[before], answers[after], answers[before], "test")
            low, high = (f"{end * 100:+.0f}" for end in paired.interval)
            counts = f"{len(paired.won)} won, {len(paired.lost)} lost"
            print(f"  {after} against {before}: {counts} ({low} to {high} points)", flush=True)


def main(args):
    if not args.folder.exists():
        return print(f"Skipped: {args.folder} is absent.")
    if args.validation > args.rollouts // 5:
        raise SystemExit("We would use only some of the validation rows: give more --rollouts.")
    target = Target(Answers(args.target, args.target_url), args.answer_tokens)
    for name in args.tasks:
        measure(read_task(args.folder, name, args.train, args.validation, args.rows), target, args)
    return None


if __name__ == "__main__":
    parser = options(__doc__, "optimize", halves=False)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("folder", type=Path, help="that holds clinc/ and bbh/")
    parser.add_argument("--base-url", required=True, help="of --model, which proposes")
    parser.add_argument("--target", required=True, help="the small model that answers the rows")
    parser.add_argument("--target-url", required=True)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS[1:])
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--rollouts", type=int, default=300)
    parser.add_argument("--train", type=int, default=75, help="the most training rows")
    parser.add_argument("--validation", type=int, default=30, help="rows")
    parser.add_argument("--rows", type=int, default=150, help="to test on, or 0 to only search")
    parser.add_argument("--answer-tokens", type=int, default=8)
    parser.add_argument("--minibatch", type=int, default=8, help="GEPA's")
    parser.add_argument("--parents", choices=["current_best", "pareto"], default="current_best")
    arguments = parser.parse_args()
    if not arguments.model:
        parser.error("--model is required")
    main(arguments)
