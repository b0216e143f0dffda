"""Tool calls on record: noted before they start, and read back when a run is resumed."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue
from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability, ValidatedToolArgs, WrapToolExecuteHandler
from pydantic_ai.exceptions import ModelRetry, ToolFailed
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from .._support.frozen import Frozen
from .run import Run


class ToolCrashed(Exception):
    """A tool raised an exception that was not meant for the model."""


class ToolOutcome(Frozen):
    tool: str
    arguments: str
    kind: Literal["returned", "retry", "failed", "crashed"]
    content: JsonValue


@dataclass
class RecordedTools(AbstractCapability[Any]):
    """For one run of an agent. The model is given each result as the journal holds it: as JSON."""

    run: Run
    key: str

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        key = f"{self.key}/tool/{ctx.run_step}/{call.tool_call_id}"
        asked = {"tool": call.tool_name, "arguments": call.args_as_json_str()}

        async def execute() -> ToolOutcome:
            self.run.meter.check_tool_call()
            await self.run.begin_once(key, f"{call.tool_name}({asked['arguments']})")
            self.run.meter.count_tool_call()
            try:
                content = to_jsonable_python(await handler(args), fallback=str, bytes_mode="base64")
            except ModelRetry as retry:
                return ToolOutcome(**asked, kind="retry", content=retry.message)
            except ToolFailed as failure:
                return ToolOutcome(**asked, kind="failed", content=failure.message)
            except Exception as error:
                return ToolOutcome(
                    **asked, kind="crashed", content=f"{call.tool_name} raised {error!r}"
                )
            return ToolOutcome(**asked, kind="returned", content=content)

        outcome = await self.run.record(key, str(asked), ToolOutcome, execute)
        if outcome.kind != "returned":
            raise _RAISED[outcome.kind](str(outcome.content))
        return outcome.content


_RAISED = {"retry": ModelRetry, "failed": ToolFailed, "crashed": ToolCrashed}
