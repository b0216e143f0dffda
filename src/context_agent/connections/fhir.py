"""The `fhir` connection: the configured server, to read and never to write."""

import os

from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.tools import Tool
from pydantic_ai.toolsets import FunctionToolset

from .._support.errors import InputError
from ..core.connection import Connection
from ..sources import web
from ..sources.fhir.client import URL_VARIABLE, FhirClient, FhirRequestRefused
from ..sources.fhir.summary import read_server
from .available import AvailableConnections

MAX_LISTED = 50


def fhir_connection() -> AvailableConnections:
    if not os.environ.get(URL_VARIABLE, "").strip():
        return AvailableConnections(off={"fhir": f"No FHIR server is named. Set {URL_VARIABLE}."})
    try:
        client = FhirClient.from_environment()
        web.refuse_if_local_only(client.base)
    except InputError as error:
        return AvailableConnections(problems={"fhir": str(error)})

    async def read(query: str) -> str:
        try:
            return (await read_server(client, query, MAX_LISTED)).text
        except (InputError, FhirRequestRefused) as error:
            # Another query may do. Any other fault pauses the run.
            raise ToolFailed(str(error)) from None

    async def patient_record(patient_id: str) -> str:
        """Summarise one patient's allergies, conditions, medicines, results and history."""
        return await read(f"Patient/{patient_id.strip().removeprefix('Patient/')}")

    async def search(query: str) -> str:
        """Run a FHIR search: Patient?name=Lee, or Observation?patient=Patient/12&_sort=-date."""
        return await read(query)

    tools = [Tool(each, metadata={"read_only": True}) for each in (patient_record, search)]
    description = f"Reads patients' health records from the FHIR server at {client.base.host}"
    return AvailableConnections(
        {"fhir": Connection(FunctionToolset(tools), description, URL_VARIABLE)}
    )
