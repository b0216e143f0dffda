"""The verdicts as JUnit XML, for CI. What was not decided is an error, never a pass."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.state import ProgramResult
from .characters import printable
from .content import ReportContent, VerdictRow

WHOLE_RUN = "(the run)"


def render(result: ProgramResult) -> str:
    content = ReportContent(result)
    root = Element("testsuites", name="context-agent")
    suite = SubElement(root, "testsuite", name=result.name)
    properties = SubElement(suite, "properties")
    for name, value in _properties(result).items():
        SubElement(properties, "property", name=name, value=value)

    for entry in content.entries:
        case = SubElement(suite, "testcase", name=entry.name, classname=result.name)
        if entry.status == "PASS":
            SubElement(case, "system-out").text = _evidence(entry)
        else:
            tag = "failure" if entry.status == "FAIL" else "error"
            SubElement(case, tag, message=entry.reason).text = _evidence(entry)

    if content.paused or result.error:
        case = SubElement(suite, "testcase", name=WHOLE_RUN, classname=result.name)
        message = result.error or content.why_it_stopped
        SubElement(case, "error", message=message, type=result.stop_reason).text = message
    elif not content.entries:
        case = SubElement(suite, "testcase", name=WHOLE_RUN, classname=result.name)
        SubElement(case, "skipped", message=content.score)

    totals = {
        "tests": str(len(suite.findall("testcase"))),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": str(len(suite.findall("testcase/error"))),
        "time": f"{result.usage.seconds:.3f}",
    }
    root.attrib.update(totals)
    suite.attrib.update(totals, skipped=str(len(suite.findall("testcase/skipped"))))
    indent(root)
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _properties(result: ProgramResult) -> dict[str, str]:
    return {
        "run_id": result.run_id,
        "stop_reason": result.stop_reason,
        "usage": str(result.usage),
        **{f"model.{role}": model for role, model in result.models.items()},
        **{f"answered_by.{model}": str(count) for model, count in result.answered_by.items()},
    }


def _evidence(entry: VerdictRow) -> str:
    claims = entry.listing
    facts = {
        "Required criterion" if entry.required else "Criterion": entry.wording,
        "Reason": claims.reason,
        "Code": entry.code and f"\n{entry.code}",
        "Faults": " ".join(map(str, entry.verdict.repairs)) if entry.verdict else None,
        "Basis": entry.basis,
        "Quotation": entry.verdict.quote if entry.verdict and not claims.listed else claims.quote,
        "Warning": entry.warning,
    }
    lines = [f"{label}: {fact}" for label, fact in facts.items() if fact]
    return "\n".join(filter(None, [*lines, *map(str, claims.listed), claims.count_of_others]))
