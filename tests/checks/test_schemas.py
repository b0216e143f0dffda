import pytest
from pydantic import BaseModel, TypeAdapter

from context_agent.checks import Check, CheckError, JsonSchema, ModelCheck, literals


class Pet(BaseModel):
    name: str
    age: int


PET = JsonSchema(json_schema=Pet.model_json_schema())


async def test_each_yaml_document_is_checked():
    finding = await PET.run("name: a\nage: 1\n---\nname: 2\n", "")
    assert (finding.passed, finding.distance) == (False, 2)
    assert "document 2, $.name" in finding.reason


async def test_yaml_is_checked_in_its_json_form():
    schema = {"required": ["200", "on"], "additionalProperties": {"type": "string"}}
    assert (await JsonSchema(json_schema=schema).run("200: 2024-01-01\non: no", "")).passed


@pytest.mark.parametrize("check", [PET, ModelCheck(output_type=Pet)])
async def test_broken_json_is_further_off_than_a_wrong_field(check):
    broken = await check.run('{"name": "a", "age": 1,}', "")
    wrong = await check.run('{"name": "a", "age": "old"}', "")
    assert broken.distance > wrong.distance == 1
    assert "$.age" in wrong.reason
    assert (await check.run('{"name": "a", "age": 1}', "")).passed


async def test_a_schema_that_cannot_finish_is_undecided(monkeypatch):
    monkeypatch.setattr(literals, "REGEX_SECONDS", 0.05)
    with pytest.raises(CheckError, match="Simplify"):
        await JsonSchema(json_schema={"pattern": "^(a|aa)+$"}).run(f'"{"a" * 80}!"', "")
    with pytest.raises(CheckError, match="too deeply"):
        await JsonSchema(json_schema={"$ref": "#"}).run("1", "")


def test_a_model_is_shown_and_saved_as_its_schema():
    check, adapter = ModelCheck(output_type=Pet), TypeAdapter(Check)
    assert '"required":["name","age"]' in check.describe()
    assert adapter.validate_json(adapter.dump_json(check)) == PET
