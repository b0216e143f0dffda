"""`context-agent doctor`: what a run would find here."""

from dataclasses import asdict
from typing import Annotated

import typer

from ..app.exit_codes import ExitCode
from .flag_names import as_flag
from .options import ModelFlags, StoreFlag, flag, with_groups


@with_groups
def doctor(
    models: ModelFlags,
    storing: StoreFlag,
    call: Annotated[
        bool, flag("Make one tiny call to each model, which may cost money.", "Model", "--call")
    ] = False,
) -> None:
    """Show the model, keys, store, extras and connections, and what to do about any problem."""
    from .._support.keys import redact_message
    from ..app.setup_checks import check_setup
    from .screen import plain, put

    problems = 0
    for topic, findings in check_setup(asdict(models), storing.store, as_flag, call=call):
        for number, finding in enumerate(findings):
            line = " ".join(redact_message(finding.text).splitlines())
            put(plain(f"{'' if number else topic:<13}{finding.status:<9}{line}").plain)
            problems += finding.status == "PROBLEM"
    raise typer.Exit(int(ExitCode.of_outcome(failed=problems > 0)))
