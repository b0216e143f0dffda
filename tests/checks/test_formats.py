import pytest

from context_agent.checks import Valid

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("json", '{"a": [1, null]}'),
        ("yaml", "---\na: 1\n---\n- b\n---\n"),
        ("yaml", "a: !Ref b\nc: !If [d, {e: f}]"),
        ("yaml", "a: &x {b: 1}\nc: {<<: *x, b: 2}\nd: &x 3"),
        ("toml", "[a]\nb = 1"),
        ("python", "import re\nre.compile('\\d')\nraise SystemExit"),
    ],
)
async def test_well_formed_text_is_valid(kind, text):
    assert (await Valid(valid=kind).run(text, "")).passed


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        ("json", '{\n"a": 1,}', "line 2"),
        ("json", "[NaN]", "NaN"),
        ("json", '{"a": 1, "a": 2}', "repeated"),
        ("yaml", "Here is your file.", "plain text"),
        ("yaml", "a: 1\na: 2", "line 2: the key 'a' is repeated"),
        ("yaml", "a: \x07", "U+0007"),
        ("yaml", "a: &a [*a]", "nested"),
        pytest.param("yaml", ALIAS_BOMB, "aliases", id="alias bomb"),
        ("toml", "a = ", "Invalid value"),
        ("toml", " ", "empty"),
        ("python", "return 1", "line 1"),
        ("python", "a\0", "null bytes"),
    ],
)
async def test_malformed_text_fails_with_the_cause(kind, text, reason):
    finding = await Valid(valid=kind).run(text, "")
    assert not finding.passed
    assert reason in finding.reason


@pytest.mark.parametrize("kind", ["json", "yaml", "toml", "python"])
async def test_deep_nesting_fails_without_a_crash(kind):
    text = ("a = " if kind == "toml" else "") + "[" * 50_000 + "]" * 50_000
    assert "nested" in (await Valid(valid=kind).run(text, "")).reason
