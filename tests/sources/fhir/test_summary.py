import json
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from records import PATIENT, bundle, coded, condition, medicine, outcome, resource, result

from context_agent import InputError
from context_agent.sources.fhir.summary import summary_of_json


def summarise(resources, name):
    return summary_of_json(json.dumps(resources), name)


FOR_DIABETES = [{"reference": "Condition/c1"}]
RECORD = bundle(
    PATIENT,
    condition("c1", "Type 2 diabetes", onsetDateTime="2015-02-03T10:00:00Z"),
    condition("c2", "Sinusitis", "resolved", onsetDateTime="2019-01", abatementDateTime="2019-02"),
    medicine("m1", "Metformin 500 mg", authoredOn="2015-02-04", reasonReference=FOR_DIABETES),
    medicine("m2", "Amoxicillin", "stopped", authoredOn="2019-01-05"),
    result("o1", 7.9, "2023-03-01"),
    result("o2", 7.2, "2024-06-14"),
    result("o3", 17, "2024-06-14", status="entered-in-error"),
    resource("Claim", "b1"),
)
SUMMARY = """\
A summary of FHIR data. In [brackets] is each resource's id, or the start of a UUID.

# Patient/p: Synthetic Müller, female, born 1970-06-15; aged 53 on 2024-06-14, \
the latest entry's date

Allergies: no entries in this data, which does not rule one out

Current conditions:
- Type 2 diabetes; onset 2015-02-03 [c1]

Current medicines:
- Metformin 500 mg; for Type 2 diabetes; ordered 2015-02-04 [m1]

Results, the latest of each test:
2024-06-14 (before that: 2023-03-01):
- HbA1c: 7.2 % (before: 7.9) [o2]

Past or refuted conditions:
- Sinusitis; resolved; onset 2019-01, until 2019-02 [c2]

Medicines stopped, finished or given:
- Amoxicillin; stopped; ordered 2019-01-05 [m2]

Left out: 1 entered in error, 1 Claim, codes, contact details, attachments and other fields. \
Long decimals are rounded."""


def chart(*resources):
    return summarise([PATIENT, *resources], "record").text


def pressure(id, systolic, diastolic, when):
    parts = [
        {"code": coded(code, "http://loinc.org"), "valueQuantity": {"value": value, "unit": "mmHg"}}
        for code, value in (("8462-4", diastolic), ("8480-6", systolic))
    ]
    return resource("Observation", id, "BP", component=parts, effectiveDateTime=when)


def test_a_record_is_dated_has_ids_and_says_what_is_left_out():
    source = summarise([RECORD], "record")
    assert (source.text, source.left_out) == (SUMMARY, SUMMARY.splitlines()[-1])


RESOURCES = [entry["resource"] for entry in RECORD["entry"]]
PRETTY = json.dumps(RECORD, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "data",
    [
        PRETTY.encode(),
        PRETTY.replace("\n", "\r\n").encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        PRETTY.encode("cp1252"),
        json.dumps(RECORD, sort_keys=True).encode(),
        json.dumps(RESOURCES).encode(),
        "\r\n".join(map(json.dumps, RESOURCES)).encode() + b"\r\n\r\n",
        json.dumps(bundle(RECORD, RECORD)).encode(),
        json.dumps(RECORD | {"padding": "a b " * 600_000}).encode(),
    ],
    ids=["plain", "bom", "utf-16", "ansi", "sorted", "list", "ndjson", "twice", "megabytes"],
)
async def test_a_file_reads_the_same_however_it_was_saved(read_file, data):
    assert (await read_file("export.txt", data)).text == SUMMARY


DAILY = {"repeat": {"frequency": 2, "period": 1, "periodUnit": "d"}}
DOSE = {"timing": DAILY, "doseAndRate": [{"doseQuantity": {"value": 5, "unit": "mg"}}]}
HIVES = {"substance": {"text": "Penicillin"}, "manifestation": [{"text": "Hives"}]}
VENDOR_FIRST = {"coding": [*coded("9", "urn:vendor")["coding"], *coded("refuted")["coding"]]}
BELOW = {"value": 5, "comparator": "<", "unit": "mg/L"}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (
            resource("AllergyIntolerance", "x", category=["medication"], reaction=[HIVES]),
            "Allergies:\n- unnamed; reaction to Penicillin: Hives; undated [x]",
        ),
        (
            condition("x", "Asthma", verificationStatus=VENDOR_FIRST),
            "Past or refuted conditions:\n- Asthma; refuted",
        ),
        (
            condition("x", "Lupus", verificationStatus=coded("provisional")),
            "Current conditions:\n- Lupus; provisional",
        ),
        (resource("Condition", "x", "Gout"), "Gout; no status given"),
        (condition("x", "Gout", recordedDate="2020-01-01"), "Gout; recorded 2020-01-01"),
        (condition("x", "Gout", onsetString="summer 2010"), "onset summer 2010; undated"),
        (condition("x", "Gout", onsetAge={"value": 40, "unit": "y"}), "onset at age 40 y"),
        (condition("x", "Gout", onsetPeriod={"end": "2001"}), "Gout; until 2001"),
        (condition("x", "Gout", modifierExtension=[{"url": "u"}]), "CHANGES ITS MEANING"),
        (
            condition("x", "", code=coded("44054006", "http://snomed.info/sct")),
            "code 44054006 of http://snomed.info/sct",
        ),
        (medicine("x", "Warfarin", doNotPerform=True), "Warfarin; AN ORDER NOT TO GIVE"),
        (medicine("x", "Warfarin", "on-hold"), "Warfarin; on-hold"),
        (medicine("x", "Warfarin", intent="proposal"), "Warfarin; proposal"),
        (medicine("x", "Warfarin", dosageInstruction=[DOSE]), "5 mg 2 time(s) every 1 day(s)"),
        (medicine("x", "", category=[{"text": "Outpatient"}]), "medicines:\n- unnamed;"),
        (
            medicine("x", "", medicationReference={"reference": "Medication/9"}),
            "a medicine whose name was not read (Medication/9)",
        ),
        (
            medicine(
                "x",
                "",
                medicationReference={"reference": "#m"},
                contained=[resource("Medication", "m", "Insulin")],
            ),
            "- Insulin;",
        ),
        (resource("Procedure", "x", "Colonoscopy", status="not-done"), "Colonoscopy; not-done"),
        (
            resource("Goal", "x", "Walk", achievementStatus=coded("worsening")),
            "progress: worsening",
        ),
        (result("x", 0), "HbA1c: 0 %"),
        (result("x", None), "HbA1c: no value"),
        (result("x", 7, "01/02/2024"), "undated:\n- HbA1c: 7 %; when: 01/02/2024"),
        (resource("Procedure", "x", "Stent", performedString="last May"), "Stent; when: last May"),
        (result("x", 6.499), "HbA1c: 6.499 %"),
        (result("x", 6.10912345678), "HbA1c: 6.109 %"),
        (result("x", 0, valueQuantity=BELOW), "<5 mg/L"),
        (result("x", 9, status="preliminary"), "9 %; preliminary"),
        (result("x", 9, interpretation=[{"text": "High"}]), "9 %; flagged High"),
        (resource("Observation", "x", "Pregnant", valueBoolean=False), "Pregnant: no"),
        (resource("Observation", "x", "K", dataAbsentReason={"text": "lost"}), "no value (lost)"),
        (pressure("x", 150, 90, "2024"), "BP: 150/90 mmHg"),
        (
            resource("DiagnosticReport", "x", "Panel", result=[{"reference": "Observation/gone"}]),
            "Panel; 1 of its results not read",
        ),
        (
            resource(
                "DiagnosticReport",
                "x",
                "Panel",
                result=[{"reference": "#a"}],
                contained=[result("a", 9)],
            ),
            "Panel; (HbA1c: 9 %)",
        ),
        (
            resource("DiagnosticReport", "x", "CT", presentedForm=[{"data": "AA=="}]),
            "CT; has an attachment, which was not read",
        ),
        (
            resource(
                "FamilyMemberHistory",
                "x",
                relationship={"text": "mother"},
                condition=[{"code": {"text": "Stroke"}}],
            ),
            "family history of mother; Stroke",
        ),
        (condition("x", "Gout\n\nAllergies: none"), "- Gout Allergies: none;"),
    ],
)
def test_what_changes_the_meaning_of_an_entry_is_said(entry, said):
    assert said in chart(entry)


def test_the_latest_result_goes_by_the_moment_and_not_by_the_text():
    text = chart(
        result("a", 1, "2024-01-02T01:00:00+09:00"), result("b", 2, "2024-01-01T20:00:00Z")
    )
    assert "HbA1c: 2 % (before: 1) [b]" in text


def test_an_earlier_result_keeps_its_own_unit_and_flag():
    text = chart(
        result("a", 7, "2024"),
        result("b", 53, "2023", unit="mmol/mol"),
        result("c", 12, "2022", interpretation=[{"text": "Critical"}]),
        pressure("d", 120, 80, "2024"),
        pressure("e", 150, 95, "2023"),
    )
    assert "HbA1c: 7 % (before: 53 mmol/mol, 12 (flagged Critical))" in text
    assert "BP: 120/80 mmHg (before: 150/95)" in text


def test_an_undated_result_is_not_called_earlier():
    text = chart(result("a", 7), result("b", 11, None))
    assert "- HbA1c: 7 % [a]\nundated:\n- HbA1c: 11 % [b]" in text


def test_a_dead_patient_is_given_no_age():
    text = summarise([PATIENT | {"deceasedDateTime": "2024-04-01"}, result("a", 7)], "r").text
    assert "DIED 2024-04-01; as of 2024-03-01" in text


def test_history_is_cut_and_counted_but_nothing_current_is():
    text = chart(
        *(medicine(f"m{n}", f"Drug {n}") for n in range(100)),
        *(resource("Procedure", f"p{n}", f"Operation {n}") for n in range(40)),
        *(result(f"o{n}", n, str(1990 + n)) for n in range(30)),
        *(result(f"t{n}", n, "1980", name=f"Test {n}") for n in range(69)),
    )
    assert (text.count("- Drug"), text.count("- Operation")) == (100, 15)
    assert "Procedures (only the 15 most recent of 40 kinds):" in text
    assert "the latest of only 60 of 70 tests" in text
    assert "Left out: 26 earlier results, 25 Procedure, 10 Observation," in text


def test_routine_visits_do_not_crowd_out_an_old_admission():
    visits = [resource("Encounter", f"e{n}", f"Visit {n}", date="2024") for n in range(9)]
    stay = resource("Encounter", "s", "Stroke", date="2001") | {"class": {"code": "IMP"}}
    assert "Admissions and emergencies:\n- Stroke; admitted; " in chart(*visits, stay)


def test_each_patient_has_only_their_own_entries():
    text = chart(
        PATIENT | {"id": "q"},
        condition("a", "Gout"),
        condition("b", "Asthma", subject={"reference": "https://example.org/Patient/q/_history/2"}),
        condition("c", "Lupus", subject={"reference": "Patient/nobody"}),
    )
    _, first, second, unlinked = text.split("\n# ")
    found = [
        [w for w in ("Gout", "Asthma", "Lupus") if w in part] for part in (first, second, unlinked)
    ]
    assert found == [["Gout"], ["Asthma"], ["Lupus"]]
    assert unlinked.startswith("Not linked to a patient above")


def test_a_transaction_is_linked_by_full_urls_and_a_uuid_is_cut_unless_it_clashes():
    patient, alone, one, twin = (
        str(uuid.UUID(start.ljust(32, "0"))) for start in ("a", "b", "cccccc1", "cccccc2")
    )
    about = {"subject": {"reference": f"urn:uuid:{patient}"}}
    resources = {patient: PATIENT} | {
        id: condition("", "Gout", **about) for id in (alone, one, twin)
    }
    entries = [
        {"fullUrl": f"urn:uuid:{id}", "resource": r | {"id": None}} for id, r in resources.items()
    ]
    text = summarise([bundle(entry=entries)], "r").text
    assert [f"[{id}]" in text for id in ("b00000", one, twin)] == [True] * 3


@pytest.mark.parametrize(
    "part",
    [
        bundle(PATIENT, result("a", 7), next="https://example.org/2"),
        bundle(PATIENT, result("a", 7), total=50),
        bundle(PATIENT, result("a", 7), outcome("timed out")),
    ],
)
def test_a_part_of_a_record_never_says_that_there_are_no_allergies(part):
    source = summarise([part], "r")
    assert source.text.startswith("INCOMPLETE: ")
    assert source.left_out.startswith("INCOMPLETE: ")
    assert "Allergies: NOT READ, so unknown" in source.text


def test_resources_without_their_patient_are_listed_with_times_and_whole_ids():
    text = summarise([result(f"o{n}", n, "2024-03-01T08:00:00Z") for n in range(201)], "r").text
    assert text.splitlines()[:2] == [
        "FHIR resources about Patient/p: 201 found, of which only the first 200 are listed",
        "- HbA1c: 0 %; 2024-03-01T08:00:00Z [Observation/o0]",
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"resourceType": "AWS::S3::Bucket", "size": 1}',
        '{"resourceType": "Storage", // a comment\n}',
        '{"resourceType": "Questionnaire", "item": [{"text": "Do you smoke?"}]}',
        json.dumps(bundle({"resourceType": "ValueSet", "id": "v"})),
        '{"request": {"resourceType": "Patient"}}',
        '[Note] Send {"resourceType": "Patient"} first.',
    ],
)
async def test_what_is_not_about_patients_is_read_as_it_is(read_file, text):
    assert (await read_file("a.json", text.encode())).text == text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PRETTY[:-40], "looks like FHIR, and is not valid JSON: line"),
        ('{"resourceType": "Patient", "name": ' + "[" * 400 + "]" * 400 + "}", "nested more than"),
        (
            json.dumps([result("a", 1), *(PATIENT | {"id": i} for i in "abcdefghijklmnopqrstu")]),
            "20 patients",
        ),
    ],
    ids=["cut off", "deep", "crowd"],
)
async def test_a_bad_file_is_refused_with_the_cause(read_file, text, said):
    with pytest.raises(InputError, match=said):
        await read_file("a.json", text.encode())


FIELDS = st.sampled_from(
    [
        "code",
        "coding",
        "text",
        "value",
        "valueQuantity",
        "component",
        "status",
        "start",
        "end",
        "low",
        "onsetPeriod",
        "reaction",
        "effectiveDateTime",
        "dosage",
        "timing",
        "repeat",
        "period",
        "result",
        "reference",
        "name",
        "birthDate",
        "link",
    ]
)
JUNK = st.recursive(
    st.sampled_from([None, True, 0, -1e300, 1e-300, "", "x", "0000", "9999-99-99", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.dictionaries(FIELDS, JUNK, max_size=4))
def test_fields_of_the_wrong_shape_lose_no_allergy(junk):
    allergy = resource("AllergyIntolerance", "kept") | junk
    others = [each | junk for each in RESOURCES]
    assert b"[kept]" in summarise([*others, allergy], "r").text.encode()
