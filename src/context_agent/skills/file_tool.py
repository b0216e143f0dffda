"""Running a row with a skill: the target gets the SKILL.md, and a tool that reads its files."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic_ai import Agent, RunContext, Tool
from pydantic_ai.exceptions import UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.usage import UsageLimits

from .._support.prompt_parts import framed, paragraphs
from ..core.criteria import Candidate
from ..core.material import Source
from ..engine.recorded_model import RecordedModel
from ..engine.run import Run
from ..events import Notice
from ..models.refused_request import why_refused
from ..optimize.cases import Case
from ..rows.own_agent import ANSWER_TOKENS
from .linked_files import LinkedFiles

MOST_STEPS = 6
"""Requests for one answer."""
USUAL_WINDOW = 128_000
TRIAL = "Call the tool read_file with the path {path}."
_DESCRIPTION = "Read a file of the skill, by its path in the skill's folder."


@dataclass
class SkillTarget:
    run: Run
    linked: LinkedFiles
    notes: list[str] = field(default_factory=list)
    _attached: str | None = None
    """The files as part of the prompt, for a target that calls no tools."""
    _is_tried: bool = False
    _trying: asyncio.Lock = field(default_factory=asyncio.Lock)
    _reads: int = 0

    async def answer(self, skill: str, case: Case, key: str) -> Candidate:
        """A `RunRow`."""
        if self.linked.files and await self._calls_tools():
            model = self.run.model(key, "target", ANSWER_TOKENS)
            await self._converse(model, key, skill, case.question, MOST_STEPS)
            self._reads += any(answer.response.tool_calls for answer in model.answers)
            reply = model.reply
        else:
            system = paragraphs(skill, self._attached or "")
            reply = await self.run.ask(
                key, "target", system, case.question, answer_tokens=ANSWER_TOKENS, steady=True
            )
        return Candidate(text=reply.text, defect=reply.defect, model=reply.model)

    def summary(self) -> list[str]:
        if self._is_tried and self._attached is None:
            return [f"Answers for which the target asked for a file: {self._reads:,}."]
        return self.notes

    async def _calls_tools(self) -> bool:
        """One request settles it for the run, so that all the answers can be compared."""
        async with self._trying:
            if not self._is_tried:
                model = self.run.model("tools", "target", ANSWER_TOKENS, tries_tools=True)
                await self._converse(model, None, "", TRIAL.format(path=self.linked.names[0]), 1)
                if not (response := model.answers[-1].response).tool_calls:
                    why = why_refused(response) or "it made no call when it was asked for one"
                    self._attach_files(f"{model.answers[-1].model} does not call tools ({why})")
                self._is_tried = True
        return self._attached is None

    def _attach_files(self, cause: str) -> None:
        # A token is about four characters, so the files take at most half of the window.
        window = self.run.models["target"].context_window or USUAL_WINDOW
        room = self.run.fixed("room for files", 2 * window)
        attached, left_out = [], []
        for file in self.linked.files:
            if len(file.text) <= room:
                room -= len(file.text)
                attached.append(framed("file", f"{file.name}\n{file.text}"))
            else:
                left_out.append(file.name)
        self._attached = paragraphs(*attached)
        self.notes.append(
            f"{cause}, so it gets the linked files in its prompt. "
            "The scores do not show whether an agent would open them."
        )
        if left_out:
            self.notes.append(f"Left out, as too long for its context: {', '.join(left_out)}.")
        for note in self.notes:
            self.run.emit(Notice(message=note))

    async def _converse(
        self, model: RecordedModel, key: str | None, system: str, question: str, steps: int
    ) -> None:
        """The answers are left in `model`. With no `key`, a call of the tool reads nothing."""
        run = self.run

        async def read_file(ctx: RunContext[object], path: str) -> str:
            async def read() -> Source:
                run.meter.count_tool_call()
                return Source(name=path, text=self.linked.text_at(path))

            if key is None:
                return ""
            position = f"{key}/tool/{ctx.run_step}/{ctx.tool_call_id}"
            return (await run.record(position, path, Source, read)).text

        agent = Agent(name="target", tools=[Tool(read_file, description=_DESCRIPTION)])
        # An answer that the agent finds unusable is on record, and `Reply` names its defect.
        with suppress(UnexpectedModelBehavior, UsageLimitExceeded):
            await agent.run(
                question,
                instructions=system.strip() or None,
                model=model,
                model_settings=run.models.settings_for("target", None, steady=True),
                capabilities=run.models.instrumentation,
                retries={"tools": 2, "output": 0},
                usage_limits=UsageLimits(request_limit=steps),
            )
