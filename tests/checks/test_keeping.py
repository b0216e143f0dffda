import pytest

from context_agent.checks import Keeps

HEAD = "---\nname: a\ndescription: b\nlicense: MIT\n---\n"
SHIELD = "Never use mend for a security bug, which is shield."


@pytest.mark.parametrize(
    ("kind", "original", "kept", "lost"),
    [
        ("name", HEAD, HEAD.replace(": b", ": c: d"), HEAD.replace(": a", ": z")),
        ("frontmatter", HEAD, HEAD.replace("MIT", '"MIT"'), HEAD.replace("MIT", "BSD")),
        ("code_blocks", "```\na\n b\n```", "1. x\n   ```sh\n   a\n    b\n   ```", "```\na\nb\n```"),
        ("code_blocks", "````\n```\na\n```\n````", "~~~\n```\na\n```\n~~~", "```\na\n```"),
        ("commands", "Run `make all`.", "```\nmake all\n```", "Run `make allow`."),
        ("links", "[a](./b.md) http://a.test.", "[c](b.md) <http://a.test>", "[a](b.md)"),
        ("numbers", "## Step 1\n2. Wait 1,500 ms", "Wait 1500ms.", "Wait 15000 ms"),
        ("numbers", "Try 3 times.", "3 tries", "3. Try. See step 3."),
        *(
            ("placeholders", f"Greet {p} now", f"Hi, {p}.", "Greet x now")
            for p in ("{x}", "{{ x }}", "${X}", "$ARGUMENTS", "<name>", "[YOUR NAME]", "%s")
        ),
        ("rules", "Never commit secrets.", "Secrets must not be committed.", "Commit secrets."),
        ("rules", "Always run the tests.", "Run tests; never skip them.", "Do not run the tests."),
        ("rules", "You must sign tags.", "- Sign each tag", "You may sign tags."),
        ("rules", "Only deploy on Monday.", "Deploy on Mondays only.", "Deploy on Monday."),
        ("rules", "**Never:**\n- push tags", "Don't push tags.", "**Always:**\n- push tags"),
        (
            "rules",
            SHIELD,
            "For security bugs use `shield`, not `mend`.",
            "For security bugs use `mend`, not `shield`.",
        ),
        (
            "rules",
            "Never push keys to main. Never push logs to main.",
            "Never push keys or logs to main.",
            "Never push keys to main.",
        ),
    ],
)
async def test_rewording_passes_and_a_loss_fails(kind, original, kept, lost):
    check = Keeps(keeps=kind)
    assert (await check.run(original, original)).passed
    assert (await check.run(kept, original)).passed
    finding = await check.run(lost, original)
    assert (finding.passed, finding.distance) == (False, 1)


async def test_what_is_lost_is_named_unless_it_is_exempt():
    finding = await Keeps(keeps="numbers", exempt=[30]).run("Wait.", "Wait 30 s, 4 times.")
    assert finding.reason.endswith(': "4"')
    assert (await Keeps(keeps="rules", exempt=["security bug"]).run("Hi.", SHIELD)).passed
    assert (await Keeps(keeps="frontmatter", exempt=["license"]).run("Hi.", HEAD)).passed
