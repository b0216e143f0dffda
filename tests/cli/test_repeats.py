import pytest


def test_a_second_input_is_refused_and_the_ways_to_give_several_are_named(cli, server):
    ran = cli("Improve this", "--input", "a.py", "-i", "b.py")
    assert (ran.code, server.calls) == (2, [])
    assert "--source" in ran.err
    assert "batch" in ran.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["--program", "a.yaml", "--program=b.yaml"],
        ["batch", "a.csv", "--column", "a", "--column", "b"],
        ["improve-skill", "--target", "a", "--target", "b"],
    ],
)
def test_no_command_drops_a_value(cli, arguments):
    ran = cli(*arguments)
    assert ran.code == 2
    assert "takes one value" in ran.err


@pytest.mark.parametrize("flag", ["--max-calls", "--cycles", "--output"])
def test_a_setting_may_be_overridden_and_that_is_said(cli, flag):
    ran = cli("Write a note", flag, 1, flag, 99, "-v", "-v")
    assert ran.code == 0
    assert "The last is used" in ran.err
