import pytest

from context_agent import ContextProgram, Criterion
from context_agent.models.code_blocks import stopped_too_soon
from context_agent.models.replies import result_in

CODE = "for n in range(30):\n    print(n)"
OUTPUT = "\n".join(map(str, range(30)))
WITH_FENCES = [
    'HELP = """\n```sh\nmake\n```\n\nDone.\n"""\nprint(HELP)',
    "HELP = '''\n```\nmake\n```\n'''\nprint(HELP)",
    'END = """\n```\n"""\nQUOTES = \'"""\'',
    "cat <<'END'\n```\nmake\n```\nEND\necho done",
]


@pytest.mark.parametrize(
    "reply",
    [
        f"```python\n{CODE}\n```\nIt gives:\n```\n{OUTPUT}\n```",
        f"```python\n{CODE}\n```\n```text\n{OUTPUT}\n```",
        f"```python\n{CODE}\n```\n```json\n{OUTPUT}\n```",
        f"```\n{CODE}\n```\nIt's this:\n```\n{OUTPUT}\n```",
        f"Sample output:\n```\n{OUTPUT}\n```\nThe code:\n```python\n{CODE}\n```",
        f"```console\n{OUTPUT}\n```\n```python\n{CODE}\n```",
        f"```sh\npip install x\n```\n```\n{CODE}\n```\n```sh\npython x.py\n```",
        f"```python\n{CODE}",
    ],
)
def test_the_code_is_taken_and_not_what_it_prints(reply):
    assert result_in(reply, is_code=True) == CODE


@pytest.mark.parametrize("code", WITH_FENCES)
@pytest.mark.parametrize("form", ["{}", "```\n{}\n```", "Here's one:\n```python\n{}\n```\nRun it."])
@pytest.mark.parametrize("is_draft", [False, True])
def test_a_fence_in_a_string_is_part_of_the_file(code, form, is_draft):
    reply = form.format(code)
    assert result_in(reply, is_code=True, draft=code * is_draft) == code
    assert not stopped_too_soon(reply)


@pytest.mark.parametrize("cut", ['```python\nHELP = """\n```sh\nmake', "Sample output:\n```\n1"])
async def test_a_file_that_a_stop_sequence_cut_is_asked_for_without_one(agent, server, cut):
    server.says("generator", cut, WITH_FENCES[0])
    criteria = [Criterion(name="c", check={"max_lines": 20})]
    program = ContextProgram(name="p", criteria=criteria, output_format="code", candidates=1)
    assert (await agent.run_program(program)).best_output == WITH_FENCES[0]
    assert not server.of("generator")[-1].body.get("stop")
