"""Propose a FHIR CarePlan to improve HbA1c, from a FHIR bundle or fhir:Patient/ID.

Needs the `fhir` extra. Code checks that the plan is valid, is only a proposal, and refers to this
patient. No code checks the medicine in it, and nothing is written to a server.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from patient_record import diabetes_record
from prompt_runner import Brief, checked, json_draft_for, main

from context_agent import Criterion, Source

PROMPT = """\
Write a FHIR R4 CarePlan resource that proposes how to bring this patient's HbA1c to target. Take \
kidney function, allergies and current medicines into account. Put the latest HbA1c and the target \
in `description`, and each step in `activity[].detail`, with its `status` and `description`."""


def proposal_faults(patient: str, text: str) -> Iterator[str]:
    try:
        plan = dict(json.loads(text))
    except (ValueError, TypeError):
        yield "it is not a JSON object"
        return
    for field, value in {"status": "draft", "intent": "proposal"}.items():
        if plan.get(field) != value:
            yield f'`{field}` must be "{value}"'
    subject = plan.get("subject")
    if not isinstance(subject, dict) or subject.get("reference") != patient:
        yield f'`subject.reference` must be "{patient}"'
    if not plan.get("activity"):
        yield "it needs an `activity`"


def with_note(plan: dict[str, Any], notice: str) -> dict[str, Any]:
    notes = plan.get("note")
    return plan | {"note": [{"text": notice}, *(notes if isinstance(notes, list) else [])]}


def brief(source: Source) -> Brief:
    patient = diabetes_record(source).patient
    checks = [
        Criterion(name="valid_fhir", check={"fhir": "CarePlan"}, required=True),
        checked(
            "only_a_proposal",
            f"It has status draft, intent proposal, the subject {patient}, and activities",
            partial(proposal_faults, patient),
        ),
    ]
    label = json_draft_for("This is not medical advice. A qualified clinician", with_note)
    return Brief(PROMPT, checks, sources=[source], label=label, output_format="code")


if __name__ == "__main__":
    main(brief, "patient.json", __doc__)
