"""What the user asked for, whether by the command, the page or a batch."""

from collections.abc import Sequence

from .._support.frozen import Frozen
from ..core.criteria import Criterion
from ..core.material import Source
from ..core.program import InputRole, Mode, with_unique_names
from ..refine.program import ContextProgram
from .guards import covering, given_more


class Request(Frozen):
    """A prompt to make a program from, or a program, and what the user changes in it.

    Stored jobs have these fields, so they keep their names.
    """

    program: ContextProgram | None = None
    prompt: str | None = None
    criteria: Sequence[Criterion] = ()
    sources: Sequence[str | Source] = ()
    connections: Sequence[str] = ()
    input_role: InputRole | None = None
    max_cycles: int | None = None
    candidates: int | None = None
    mode: Mode | None = None
    eval_only: bool = False

    def applied_to(self, program: ContextProgram | None) -> ContextProgram:
        """The program with these changes. Without one, the user's criteria are the program."""
        has_sources = self.sources or (program and program.sources)
        criteria = list(map(covering, self.criteria)) if has_sources else self.criteria
        if program is None:
            program = ContextProgram(name="evaluation", criteria=with_unique_names(criteria))
        else:
            program = program.with_criteria(criteria)
        changes = self.model_dump(
            include={"input_role", "max_cycles", "candidates", "mode"}, exclude_none=True
        )
        program = program.replace(**changes)
        program = program.for_evaluation() if self.eval_only else program
        return given_more(program, self.sources, self.connections)
