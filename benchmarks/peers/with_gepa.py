"""GEPA, set to propose side by side from its best text, and to score no text twice."""

from gepa.lm import LM
from gepa.optimize_anything import EngineConfig, GEPAConfig, ReflectionConfig, optimize_anything
from gepa.strategies.proposal_sampling import SameParentSampling
from gepa.strategies.proposal_selection import BestImprovement

from .peer_judge import goal, judged


def refining(work, url, checks_first=False):
    model = LM("openai/scripted", api_base=url, max_tokens=4000)

    def evaluate(text):
        score, faults = judged(work, text, model, checks_first)
        return float(score), {"failed": faults}

    engine = EngineConfig(
        max_candidate_proposals=work.cycles,
        sampling_strategy=SameParentSampling(work.candidates),
        selection_strategy=BestImprovement(),
        candidate_selection_strategy="current_best",
        cache_evaluation=True,
        max_workers=8,
    )
    config = GEPAConfig(engine=engine, reflection=ReflectionConfig(reflection_lm=model))

    def run():
        found = optimize_anything(
            work.draft, evaluator=evaluate, objective=goal(work), config=config
        )
        return int(max(found.val_aggregate_scores))

    return run
