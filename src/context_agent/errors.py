"""The errors that a caller can act on. Their messages are written for people."""


class ContextAgentError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(ContextAgentError, ValueError):
    """Something that the user gave cannot be used. The command exits 2."""


class RunPaused(ContextAgentError):
    """The run cannot go on for now, and can be resumed. The command exits 3."""


class BudgetSpent(RunPaused):
    """The next model call does not fit the budget."""


class ModelFault(RunPaused):
    """The model failed in a way that trying again did not mend."""


class StoreFault(RunPaused):
    """The store cannot be written."""


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs the '{extra}' extra: run `uv sync --extra {extra}` "
        f"or `pip install '.[{extra}]'` in the project's folder."
    )
