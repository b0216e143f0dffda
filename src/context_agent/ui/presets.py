"""The kinds of work that the first tab offers, and how each becomes a run."""

from dataclasses import replace
from enum import StrEnum

from .._support.errors import InputError
from .._support.prompt_parts import paragraphs
from ..files.skill import repaired
from ..refine.program import ContextProgram
from ..skills.program import skill_program
from .orders import Order
from .workspace import Wish, Workspace


class Preset(StrEnum):
    write = "Write or improve"
    check = "Only check"
    skill = "Improve a skill"


def create_run(
    workspace: Workspace, preset: Preset, wish: Wish, saved: ContextProgram | None = None
) -> str:
    """Create a run that waits for the user's review, and return its id. Raises `InputError`."""
    given, program = wish.given, saved
    if preset != Preset.write and not given.text:
        raise InputError("There is no text to work on. Paste it, or upload a file.")
    if preset == Preset.skill and not saved:
        program = skill_program(given.text, wish.request)
        # The skill's other files are not here to be found.
        program = program.replace(criteria=[c for c in program.criteria if c.name != "links_exist"])
        if (strict := repaired(given.text, "skill")) != given.text:
            given = given.model_copy(update={"start_from": strict})
    if program is None:
        if not wish.request.strip():
            raise InputError(
                "The request is empty. Say what you want written, improved or checked."
            )
        return workspace.propose(replace(wish, eval_only=preset == Preset.check))
    if saved:
        request = paragraphs(saved.request, wish.request.strip())
        program = saved.replace(request=request, input_role=wish.role or saved.input_role)
    program = program.with_more(wish.sources, wish.connections)
    program = program.for_evaluation() if preset == Preset.check else program
    return workspace.prepare(Order(program, wish.model, given))
