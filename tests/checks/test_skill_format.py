from pathlib import PurePath

import pytest
import skills_ref

from context_agent.checks import CheckError, Command, SkillCheck
from context_agent.files.skill import repaired

VALID = "---\nname: ship\ndescription: Ships.\n---\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "ship").mkdir()
    (tmp_path / "ship/my notes.md").touch()
    return tmp_path / "ship/SKILL.md"


async def check(part, path, text, reference=VALID):
    return await SkillCheck(skill=part).for_input(path).run(text, reference)


@pytest.mark.parametrize(
    "text",
    [
        VALID,
        "No frontmatter",
        "\n" + VALID,
        VALID[:-4],
        *(VALID.replace("ship", name) for name in ("Ship", "other", "' ship '", "", "\n  - a")),
        *(
            VALID.replace("Ships.", rest)
            for rest in (
                *("a: b", "''", "null", "x" * 1024, "x" * 1025, "|\n  a\n  b", "'a --- b'", "\x01"),
                *("a\nlicence: b", "a\nname: ship", "a\nlicense: [b]", "!tag a", "a\n\tb"),
                *("a\ncompatibility:\n  - b", "a\nmetadata:\n  b: c\nlicense:\n    d: e"),
            )
        ),
    ],
    ids=lambda text: text[:60],
)
async def test_the_format_checks_agree_with_the_reference_validator(path, text):
    findings = [await check(part, path, text) for part in ("frontmatter", "name", "description")]
    path.write_text(text)
    is_valid = "\x01" not in text and not skills_ref.validate(path.parent)  # That one crashes it.
    assert all(finding.passed for finding in findings) == is_valid


@pytest.mark.parametrize(
    ("part", "text"),
    [
        ("name", VALID.replace("ship", "other")),
        ("frontmatter", VALID.replace("Ships.", "a\nlicence: b")),
        ("links", VALID + "[a](gone.md)"),
    ],
)
async def test_a_fault_is_mendable_only_if_it_is_new(path, part, text):
    old, new = await check(part, path, text, text), await check(part, path, text)
    assert (old.passed, old.mendable, new.passed, new.mendable) == (False, False, False, True)


async def test_links_in_code_or_out_of_the_folder_are_not_followed(path):
    text = VALID + "[a](my%20notes.md#b) `[b](c.md)` [c](../d.md) [d](https://a.test) [e](#f)"
    assert (await check("links", path, text)).passed


async def test_only_a_new_missing_link_fails_new_links(path):
    old = VALID + "[a](gone.md)"
    assert (await check("new_links", path, old + " [b](<my notes.md>)", old)).passed
    assert (await check("new_links", path, old + " [b](b.md) [c](../c.md)", old)).distance == 2


async def test_a_made_up_file_of_the_skill_fails_new_links_in_inline_code_too(path):
    old = VALID + "Load `examples/faq.md`."
    assert (await check("new_links", path, old + " See `examples/faq.md`, `src/a.py`.", old)).passed
    found = await check("new_links", path, old + " Or `examples/outage.md`.", old)
    assert found.reason == "examples/outage.md is not in the skill's folder"


async def test_links_cannot_be_decided_without_a_path():
    with pytest.raises(CheckError, match="no path"):
        await check("links", PurePath(), VALID + "[a](b.md)")


def test_a_check_learns_its_input_and_saves_no_path(path):
    assert SkillCheck(skill="links").for_input(path).model_dump() == {"skill": "links"}
    assert Command(command="lint").for_input(path).extension == ".md"
    assert Command(command="lint", extension="").for_input(path).extension == ""


@pytest.mark.parametrize("named", ["`examples/faq.md`", "`python ./examples/faq.md --help`"])
async def test_a_bundled_file_that_inline_code_names_must_exist(path, named):
    finding = await check("links", path, VALID + named)
    assert finding.reason == "examples/faq.md is not in the skill's folder"
    (path.parent / "examples").mkdir()
    (path.parent / "examples/faq.md").touch()
    assert (await check("links", path, VALID + named)).passed


@pytest.mark.parametrize(
    "typed", ["Posts to #support. Use when asked.", "#1 way to ship", "[Ships, fast]", "{Ships}"]
)
async def test_a_description_that_yaml_misreads_fails_and_is_repaired_whole(path, typed):
    text = VALID.replace("Ships.", typed)
    assert not (await check("frontmatter", path, text)).passed
    assert (await check("description", path, text)).passed
    path.write_text(repaired(text, "ship"))
    assert skills_ref.read_properties(path.parent).description == typed


@pytest.mark.parametrize("typed", ["Builds C# apps.", "'To #support'", ">\n  To #support", "A\n#b"])
async def test_a_hash_that_cuts_nothing_is_no_fault(path, typed):
    assert (await check("frontmatter", path, VALID.replace("Ships.", typed))).passed


async def test_an_agents_own_keys_are_kept_and_called_not_portable(path):
    text = VALID.replace("Ships.", "Ships.\nargument-hint: [file]\nversion: 1.10")
    finding = await check("frontmatter", path, text)
    assert finding.passed
    assert repaired(text, "ship") == text
    assert "not portable" in finding.reason
    assert "argument-hint, version" in finding.reason


async def test_a_misspelt_key_is_a_fault(path):
    finding = await check("frontmatter", path, VALID.replace("Ships.", "a\nallowed_tools: Read"))
    assert not finding.passed
    assert "'allowed-tools'" in finding.reason
