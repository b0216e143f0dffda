"""The loop. Each node's return annotation is its edges; a policy says what differs by program."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic_graph import BaseNode, End, GraphBuilder, GraphRunContext

from .._support.concurrency import side_by_side
from ..core.criteria import Candidate
from ..core.ranking import lost_passes
from ..core.state import CycleResult, LoopState, ProgramResult
from ..events import CycleEnded, Mutated, Working
from .carry_over import carried_on
from .policy import Policy
from .run import Run
from .scoring import Attempt, Scorer, write


@dataclass
class Loop:
    run: Run
    policy: Policy
    scorer: Scorer


Context = GraphRunContext[LoopState, Loop]


@dataclass
class Generate(BaseNode[LoopState, Loop, ProgramResult]):
    async def run(self, ctx: Context) -> Evaluate:
        run, cycle = ctx.deps.run, ctx.state.cycle
        run.emit(Working(activity=f"Cycle {cycle}: writing"))
        attempts: list[Attempt | None] = []
        with run.pausing():
            # After a pause the state lacks what was cut short, and must not set any tasks.
            tasks = () if run.pause and cycle else await ctx.deps.policy.tasks(ctx.state)
            attempts = await side_by_side(
                write(run, cycle, task, sample) for task in tasks for sample in range(task.samples)
            )
        return Evaluate([attempt for attempt in attempts if attempt])


@dataclass
class Evaluate(BaseNode[LoopState, Loop, ProgramResult]):
    attempts: list[Attempt]

    async def run(self, ctx: Context) -> Decide:
        ctx.deps.run.emit(Working(activity=f"Cycle {ctx.state.cycle}: checking and judging"))
        return Decide(await ctx.deps.scorer.score_all(ctx.state.cycle, self.attempts))


@dataclass
class Decide(BaseNode[LoopState, Loop, ProgramResult]):
    scored: list[Candidate]

    async def run(self, ctx: Context) -> Mutate | End[ProgramResult]:
        state, run, policy = ctx.state, ctx.deps.run, ctx.deps.policy
        decision = await policy.decide(state, self.scored)
        before, state.best, state.nearest = state.best, decision.best, decision.nearest
        if self.scored:
            cycle = CycleResult(
                cycle=state.cycle,
                candidates=tuple(self.scored),
                verdicts=decision.verdicts,
                best_score=state.best_score,
                improved=state.cycle > 0 and state.best is not before,
                lost=lost_passes(before, state.best),
            )
            state.history.append(cycle)
            run.emit(CycleEnded(result=cycle))
        state.stalled_cycles = decision.stalled_cycles
        state.stop_reason = decision.stop
        if run.pause and decision.stop != "passed":
            state.stop_reason = run.pause.stop_reason
        if state.stop_reason:
            return End(await policy.finish(state))
        if state.best is not before:
            run.checkpoint(policy.plan, state)
        return Mutate(self.scored)


@dataclass
class Mutate(BaseNode[LoopState, Loop, ProgramResult]):
    scored: list[Candidate]

    async def run(self, ctx: Context) -> Generate:
        state, run = ctx.state, ctx.deps.run
        run.emit(Working(activity=f"Cycle {state.cycle}: learning from it"))
        with run.pausing():
            if mutation := await ctx.deps.policy.mutate(state, self.scored):
                state.current_instructions = mutation.instructions
                state.history[-1] = state.history[-1].model_copy(update={"mutation": mutation})
                run.emit(Mutated(cycle=state.cycle, mutation=mutation))
        state.cycle += 1
        return Generate()


_builder = GraphBuilder(
    name="context-agent",
    state_type=LoopState,
    deps_type=Loop,
    input_type=Generate,
    output_type=ProgramResult,
    auto_instrument=False,
)
_builder.add(
    _builder.edge_from(_builder.start_node).to(Generate),
    *(_builder.node(node) for node in (Generate, Evaluate, Decide, Mutate)),
)
graph = _builder.build()


async def run_loop(run: Run, policy: Policy) -> ProgramResult:
    run.emit(policy.plan)
    if warning := run.models.quota_warning(policy.plan.estimate.calls):
        run.emit(warning)
    loop = Loop(run, carried_on(run, policy), Scorer(run))
    return await graph.run(state=LoopState(), deps=loop, inputs=Generate())
