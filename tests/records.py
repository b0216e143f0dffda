"""Synthetic FHIR resources about one patient."""

PATIENT = {
    "resourceType": "Patient",
    "id": "p",
    "name": [{"given": ["Synthetic"], "family": "Müller"}],
    "gender": "female",
    "birthDate": "1970-06-15",
}


def resource(kind, id, name=None, **fields):
    named = {"code": {"text": name}} if name else {}
    return {"resourceType": kind, "id": id, "subject": {"reference": "Patient/p"}} | named | fields


def coded(code, system="http://terminology.hl7.org/CodeSystem/x"):
    return {"coding": [{"system": system, "code": code}]}


def condition(id, name, status="active", **fields):
    return resource("Condition", id, name, clinicalStatus=coded(status)) | fields


def medicine(id, name, status="active", **fields):
    named = {"medicationCodeableConcept": {"text": name}} if name else {}
    return resource("MedicationRequest", id, status=status, intent="order") | named | fields


def result(id, value, when="2024-03-01", name="HbA1c", unit="%", **fields):
    measured = {"valueQuantity": {"value": value, "unit": unit}, "effectiveDateTime": when}
    return resource("Observation", id, name, status="final") | measured | fields


def bundle(*resources, next=None, **fields):
    links = {"link": [{"relation": "next", "url": next}]} if next else {}
    entries = [{"resource": each} for each in resources]
    return {"resourceType": "Bundle", "type": "searchset", "entry": entries} | links | fields


def outcome(said, severity="error"):
    issue = {"severity": severity, "code": "processing", "diagnostics": said}
    return {"resourceType": "OperationOutcome", "issue": [issue]}
