"""`context-agent doctor`: what a run would find here."""

import typer

from .options import ModelFlags, StoreFlag, with_groups


@with_groups
def doctor(models: ModelFlags, storing: StoreFlag) -> None:
    """Show the model, keys, store, extras and connections, and what to do about any problem."""
    from .._support.keys import redact_message
    from ..app.setup_checks import diagnose
    from .screen import plain, put

    problems = 0
    for topic, findings in diagnose(models, storing):
        for number, finding in enumerate(findings):
            line = " ".join(redact_message(finding.text).splitlines())
            put(plain(f"{'' if number else topic:<13}{finding.status:<9}{line}").plain)
            problems += finding.status == "PROBLEM"
    raise typer.Exit(1 if problems else 0)
