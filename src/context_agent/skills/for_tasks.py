"""Optimising a skill's body by how the target does tasks with it."""

from typing import Literal

from .._support.errors import InputError
from .._support.frozen import Frozen
from .._support.prompt_parts import framed, paragraphs
from ..checks.finding import clip
from ..checks.skill import named_files
from ..engine.run import Run
from ..files.skill import read_skill
from ..models.profile import SMALL
from ..optimize.subject import Subject
from .file_tool import MOST_STEPS, SkillTarget
from .linked_files import LinkedFiles
from .program import MOST_LINES

ABOUT = """\
The prompt is the body of an agent skill, a SKILL.md. Code keeps its frontmatter. It must stay a \
skill that people can read, in Markdown. Invent no commands or files."""
ABOUT_FILES = """\
The target can read these files of the skill, which you cannot change: {names}. Where it fails \
for not having read one, say when to read it, and do not copy the file into the skill."""
ROOM_FOR_FILES = 30_000
"""Characters of the linked files that a large proposer reads."""


class ForTasks(Frozen):
    """The frontmatter stays: no task shows whether a description still triggers."""

    use: Literal["tasks"] = "tasks"
    linked: LinkedFiles

    @property
    def notes(self) -> list[str]:
        return self.linked.notes

    def subject(self, run: Run, text: str) -> Subject:
        if not (body := read_skill(text).body.lstrip("\n")).strip():
            raise InputError("The skill has nothing below its frontmatter. Write its steps first.")
        head, target = text.removesuffix(body), SkillTarget(run, self.linked)
        return Subject(
            seed=body,
            run_row=target.answer,
            whole=lambda piece: head + piece.lstrip("\n"),
            about=paragraphs(ABOUT, self._files_for_the_proposer(run)),
            refusal=lambda new: self._refusal(new, text),
            calls_for_a_row=MOST_STEPS if self.linked.files else 1,
            notes=target.summary,
        )

    def _files_for_the_proposer(self, run: Run) -> str:
        if not (files := self.linked.files):
            return ""
        named = ABOUT_FILES.format(names=", ".join(self.linked.names))
        if run.profile("mutator") is SMALL:
            return named
        window = run.models["mutator"].context_window or ROOM_FOR_FILES
        each = run.fixed("room for the proposer's files", min(ROOM_FOR_FILES, window)) // len(files)
        return paragraphs(
            named, *(framed("file", f"{file.name}\n{clip(file.text, each)}") for file in files)
        )

    def _refusal(self, new: str, old: str) -> str:
        if (lines := len(new.splitlines())) > (most := max(MOST_LINES, len(old.splitlines()))):
            return f"the skill has {lines:,} lines, and may have {most:,}"
        known = {*self.linked.names, *named_files(read_skill(old))}
        added = (name for name in named_files(read_skill(new)) if name not in known)
        if invented := [name for name in added if name not in old]:
            return f"it names a file that the skill does not link to: {clip(', '.join(invented))}"
        return ""
