"""The check that a text is a FHIR resource. Its definitions are slow to import, so load on use."""

import asyncio
from itertools import islice

from pydantic import field_validator

from context_agent._support.errors import missing_extra
from context_agent.checks.finding import MAX_ERRORS, CodeCheck, Finding, from_errors, unparsed
from context_agent.files.documents import Malformed, load_json

_ANY = "Resource"


class Fhir(CodeCheck):
    fhir: str
    """A type of resource such as `CarePlan`, or `Resource` for any."""

    @field_validator("fhir", mode="before")
    @classmethod
    def _is_a_type(cls, name: object) -> object:
        try:
            from context_agent.checks.fhir_structure import type_problem
        except ImportError:
            raise missing_extra("fhir", "The fhir check") from None
        if name != _ANY and (problem := type_problem(name)):
            raise ValueError(f"give a type such as Bundle, or {_ANY} for any. {problem}")
        return name

    async def run(self, text: str, reference: str) -> Finding:
        if text.lstrip().startswith("```"):
            return unparsed("remove the ``` lines, and give the JSON alone")
        try:
            return from_errors(await asyncio.to_thread(self._errors, text), "valid FHIR")
        except Malformed as error:
            return unparsed(str(error))
        except RecursionError:
            return unparsed("nested too deeply")

    def _errors(self, text: str) -> list[str]:
        from context_agent.checks.fhir_structure import faults, type_problem

        resource = load_json(text)
        kind = resource.get("resourceType") if isinstance(resource, dict) else None
        # With no type to go by, its other faults cannot be counted.
        if self.fhir not in (_ANY, kind):
            raise Malformed(f'it must be one JSON object with "resourceType": "{self.fhir}"')
        if type_problem(kind):
            raise Malformed(next(faults(resource)))
        return list(islice(faults(resource), MAX_ERRORS))

    def describe(self) -> str:
        kind = "" if self.fhir == _ANY else f" {self.fhir}"
        return f"is one valid FHIR R4{kind} resource in JSON, with nothing before or after it"
