"""Improve a clinical decision support alert, given as a CDS Hooks response.

Code checks the cards' main fields against CDS Hooks 2.0. No code checks the medicine in them.
"""

from typing import Any

from prompt_runner import Brief, json_draft_for, main

from context_agent import Criterion, Source

PROMPT = """\
Improve this CDS Hooks response so that a busy prescriber sees the risk and can act on it. Keep \
the clinical facts, match the indicator to the danger, and offer a suggestion and \
override reasons."""


def having(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(required), "properties": properties}


def several(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "minItems": 1, "items": item}


TEXT = {"type": "string", "minLength": 1}
CARD = having(
    *("summary", "indicator", "source"),
    summary=TEXT | {"maxLength": 139},
    detail=TEXT,
    indicator={"enum": ["info", "warning", "critical"]},
    source=having("label", label=TEXT),
    suggestions=several(having("label", label=TEXT)),
    selectionBehavior={"enum": ["at-most-one", "any"]},
    overrideReasons=several(having("code", "system", "display")),
) | {"dependentRequired": {"suggestions": ["selectionBehavior"]}}


def with_extension(response: dict[str, Any], notice: str) -> dict[str, Any]:
    others = response.get("extension")
    others = others if isinstance(others, dict) else {}
    return response | {"extension": others | {"com.example.review": notice}}


def brief(response: Source) -> Brief:
    actionable = having("suggestions", "overrideReasons")
    checks = [
        Criterion(
            name="valid_cards",
            pass_when="The cards follow CDS Hooks 2.0, with a summary under 140 characters",
            check={"json_schema": having("cards", cards=several(CARD))},
            required=True,
        ),
        Criterion(
            name="actionable",
            pass_when="Each card has suggestions and overrideReasons",
            check={"json_schema": having("cards", cards=several(actionable))},
        ),
    ]
    reviewer = "This is not medical advice. A qualified clinician or pharmacist"
    label = json_draft_for(reviewer, with_extension)
    return Brief(PROMPT, checks, draft=response, label=label, output_format="code")


if __name__ == "__main__":
    main(brief, "cds-alert.json", __doc__)
